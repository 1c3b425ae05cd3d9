/* Detached threads, counted so that the program knows when it is idle. */
#pragma once

#include <stdbool.h>

bool threads_start(void (*work)(void *context), void *context);
bool threads_are_running(void);
