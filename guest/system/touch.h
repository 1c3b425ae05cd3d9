#pragma once

#include "guest/call_function.h"

/* {paths}: raises a modify event for each file that changed on the host. */
call_function touch_paths;
