/* What makes one clone of a template differ from the next. */
#pragma once

#include "guest/call_function.h"

/* {time, entropy, hostname, machine_id}. Gives {boot_id, hypervisor}. */
call_function identity_set;
/* {time}, in milliseconds since 1970. Small differences are left alone. */
call_function identity_set_clock;
