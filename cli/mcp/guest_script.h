/* Runs one of the scripts in templates/mcp in a workspace's VM. It blocks. */
#pragma once

#include "cli/mcp/call.h"
#include "cli/mcp/excerpt.h"

#define AUTO_GUEST_OUTCOME __attribute__((cleanup(guest_outcome_free)))

struct guest_script {
    const char *workspace;
    const char *name;
    const char *const *arguments; /* ends with NULL */
    /* If NULL, the input stays open, and its end tells the script to stop. */
    const struct buffer *input;
    bool is_in_box; /* with the variables of `yard box`, and in its container if it has one */
    int seconds;    /* counted from when the VM runs */
};

/* The caller sets the limits of the two excerpts. */
struct guest_outcome {
    struct excerpt output, errors;
    int status;
    bool timed_out; /* it was ended, and `status` means nothing */
};

/* Starts the VM if need be. A cancellation ends the script, and is a failure. */
int guest_script_run(struct call *call, const struct guest_script *script,
                     struct guest_outcome *outcome, struct error *error);
void guest_outcome_free(struct guest_outcome *outcome);
