/*
 * A gap is a protection that the config asks for, and that is not in force. It waits for `yard
 * trust`, for a restart, or for both. Pure.
 */
#pragma once

#include "config/trust.h"
#include "model/status.h"

#define AUTO_GAPS __attribute__((cleanup(gap_list_free)))

struct gap {
    const char *key; /* of the config; NULL if yard.yaml as a whole cannot be used */
    char *effect;    /* what the VM can do meanwhile */
    const char *fix;
    bool needs_trust, needs_restart;
};

struct gap_list {
    struct gap *items;
    size_t count;
};

/*
 * Those of a project's own VM. `trusted` is the plan that the trusted copy gives now; it is NULL if
 * that gives none.
 */
void gaps_of_vm(const struct vm_status *status, const struct plan *trusted,
                const struct trust *trust, struct gap_list *gaps);
/* Those that a VM would have, if it started now with a plan that was made from the trusted copy. */
void gaps_of_new_vm(const struct plan *plan, const struct trust *trust, struct gap_list *gaps);

/* One sentence that says what is off, and how to apply it. Caller frees. */
char *gap_text(const struct gap *gap);
/* [{key, text, needs_trust, needs_restart}] */
json_t *gap_list_to_json(const struct gap_list *gaps);
void gap_list_free(struct gap_list *gaps);
