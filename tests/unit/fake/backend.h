/*
 * A backend whose VMs are objects in this process, with a stand-in for the agent in each. Tests can
 * hold its calls, make them fail, and crash its VMs. These functions are for the test's own thread.
 */
#pragma once

#include "backends/backend.h"

enum fake_call {
    FAKE_CHECK_PLAN,
    FAKE_CREATE,
    FAKE_START,
    FAKE_STOP,
    FAKE_REMOVE,
    FAKE_SWITCH_DISK,
    FAKE_CALL_COUNT,
};

extern const struct backend fake_backend;

/* How often the call has begun. */
unsigned fake_calls(enum fake_call call);
/* The next such call waits until fake_release, or until its task gives up. */
void fake_hold_next(enum fake_call call);
void fake_await_held(void);
void fake_release(void);
/* The next such call fails with this message. */
void fake_fail_next(enum fake_call call, const char *message);

/* A VM runs for as long as a file in YARD_HOME says so, also in a later process. */
bool fake_runs(const char *vm_name);
void fake_crash(const char *vm_name);
/* The memory that the last VM was started with. */
uint64_t fake_last_memory(void);
