#pragma once

#include <check.h>
#include <unistd.h>

/* Check's own time limit ends a wait that is in vain, and names this line. */
#define WAIT_UNTIL(condition)                                                                      \
    do {                                                                                           \
        mark_point();                                                                              \
        while (!(condition))                                                                       \
            usleep(2000);                                                                          \
    } while (0)
