#pragma once

#include "guest/call_function.h"

/* Loads the base ruleset, unless an earlier agent of this boot has loaded one. */
int firewall_start(struct error *error);
/* {ruleset}, which may be left out. Gives {loaded}: yard's table as the kernel now has it. */
call_function firewall_load;
