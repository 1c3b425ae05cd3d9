/* `yard runs verify`. It needs no yardd and no state folder. */
#pragma once

#include "common/json.h"

/* Prints the verdict. Gives an exit status, or -1. `key` may be NULL. Blocks. */
int run_check(const char *path, const char *key, bool json, struct error *error);
