/* The containers that run in a VM, for `ls`. Both calls block, and neither wakes the VM. */
#pragma once

#include "daemon/vm/vm.h"

/* Asks the engine of a VM that runs. Gives a descriptor for the answer, or -1. */
int containers_ask(const struct vm *vm);
/* Their names, or NULL if there is no answer within that time. */
json_t *containers_await(const struct vm *vm, int asked, int timeout_ms);
