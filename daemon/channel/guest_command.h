/* Runs a command in a guest, from a job's thread. It blocks, as the calls of guest.h do. */
#pragma once

#include "common/os/meter.h"
#include "daemon/channel/guest.h"

struct guest_command {
    const char *const *arguments;
    const char *folder; /* may be NULL */
    bool as_root;
    int timeout_ms; /* 0 for none */
    /* If the limit is set, standard output goes to this descriptor, and more is a failure. */
    int output_fd;
    uint64_t output_limit;
    struct meter *output_meter; /* may be NULL */
    bool impatient;             /* the time-out does not stretch for a busy guest */
};

/* Reports its lines as the task's details. Any status but 0 is a failure that quotes the last. */
int guest_run(const struct guest *guest, const struct guest_command *command, struct error *error);
