/* Words that an allow list could have, such as @github, and which of them suits a host. Pure. */
#pragma once

#include "model/decision.h"
#include "model/plan.h"

/* A zeroed struct is an empty list. */
struct rule_choices {
    struct rule_choice *items;
    size_t count;
};

/* `word` is a rule, or one of the plan's sets as @NAME. */
void rule_choices_add(struct rule_choices *choices, const struct plan *plan, const char *word);
/*
 * The word that would allow it all by itself, borrowed, or NULL. One that has the very name goes
 * before a wildcard, and then the one with fewer rules.
 */
const char *rule_choices_best(const struct rule_choices *choices, const struct decision *decision);
void rule_choices_free(struct rule_choices *choices);
