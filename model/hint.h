/*
 * What to do about a refusal. A hint goes by the rules as they are now, and not as they were at the
 * refusal, so it never advises what has been done. The table of verdicts in policy.c says which
 * kind of hint each gets. Pure, and for any one thread at a time.
 */
#pragma once

#include "model/decision.h"
#include "model/grant.h"
#include "model/rule_choices.h"

#define AUTO_HINT __attribute__((cleanup(hint_free)))
#define AUTO_HINT_BASIS __attribute__((cleanup(hint_basis_free_at)))

/* The rules of one VM. */
struct hint_basis {
    const struct plan *plan;
    struct grant_list grants;
    struct policy policy;     /* what follows from those two for this VM */
    bool is_cut_off;          /* a run without a network, in a project that has one */
    struct rule_choices sets; /* those that can be allowed without taking a denial back */
};

struct hint {
    enum policy_verdict verdict; /* as it would be now */
    struct text_list rules;      /* those to allow, if that helps */
    char *command;               /* a `yard allow` of them for a shell, or NULL */
    char *advice;                /* words for what else helps, or NULL */
};

/* Holds the plan, and copies the grants. `widest_mode` is the most that this VM gets. */
struct hint_basis *hint_basis_new(const struct plan *plan, const struct grant_list *grants,
                                  enum policy_mode widest_mode);
void hint_basis_free_at(struct hint_basis **basis);

struct hint hint_for(const struct hint_basis *basis, const struct decision *decision);
void hint_free(struct hint *hint);
