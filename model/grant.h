/* What `yard allow` and `yard deny` have said, beside the config. Pure. */
#pragma once

#include "common/json.h"
#include "model/policy.h"

#define AUTO_GRANTS __attribute__((cleanup(grant_list_free)))

struct grant {
    char *rule;
    bool allow;
    bool public_only; /* it unlocks no guarded address, since the guest chose the name */
    int64_t until;    /* in milliseconds since 1970; 0 for no end */
};

/* Oldest first. A zeroed struct is an empty list. */
struct grant_list {
    struct grant *items;
    size_t count;
};

/* Replaces what was said of the same rule, and what said the opposite of the same host. */
void grant_list_set(struct grant_list *list, const char *rule, bool allow, int64_t until);
/* The same for an allowance that is `public_only`. */
void grant_list_approve(struct grant_list *list, const char *rule, int64_t until);
/* Takes out what was said of exactly that rule, and gives whether there was any. */
bool grant_list_remove(struct grant_list *list, const char *rule);
/* Whether grant_list_set would replace that grant. */
bool grant_is_replaced(const struct grant *old, const char *rule, bool allow);
/* Takes out those that have ended by `now`, and gives whether there were any. */
bool grant_list_expire(struct grant_list *list, int64_t now);
/* When the next one ends, or 0 if none does. */
int64_t grant_list_next_end(const struct grant_list *list);
void grant_list_add_to_policy(const struct grant_list *list, struct policy *policy);

void grant_list_copy(struct grant_list *to, const struct grant_list *from);
bool grant_list_equal(const struct grant_list *a, const struct grant_list *b);
void grant_list_free(struct grant_list *list);

/* [{rule, allow, until, public_only?}], and back. The second fails on an entry that is no grant. */
json_t *grant_list_to_json(const struct grant_list *list);
int grant_list_from_json(const json_t *array, struct grant_list *list, struct error *error);
