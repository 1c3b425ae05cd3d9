/* The allow list that a VM's traffic would need. Pure. */
#pragma once

#include "model/hint.h"

#define AUTO_SUGGESTION __attribute__((cleanup(suggestion_free)))

enum suggestion_standing {
    SUGGESTION_IN_USE,   /* the present rules allow all that it is for */
    SUGGESTION_NEW,      /* they refuse some of that */
    SUGGESTION_WITHHELD, /* the guest asked for it, but only the user should put it in a list */
    SUGGESTION_UNUSED,   /* the config has it, and no traffic needs it */
};

struct suggested_rule {
    char *rule;
    uint16_t host_port; /* if not 0, this belongs under hostPorts, and `rule` only describes it */
    enum suggestion_standing standing;
    enum policy_verdict verdict; /* why the present rules refuse it, if they do */
};

/* Sorted by rule. A zeroed struct is empty. */
struct suggestion {
    struct suggested_rule *items;
    size_t count;
};

/*
 * Fills an empty suggestion. It keeps the config's own words, then takes sets, then single hosts.
 */
void suggestion_make(const struct hint_basis *basis, const struct decision *decisions, size_t count,
                     struct suggestion *suggestion);
void suggestion_free(struct suggestion *suggestion);
/* [{rule, host_port, standing, reason}] */
json_t *suggestion_to_json(const struct suggestion *suggestion);
