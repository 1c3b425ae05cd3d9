#pragma once

#include "guest/call_function.h"

/* Gives {disk_full, killed}. The second holds for a minute after an out-of-memory kill is seen. */
call_function shortages_report;
