/* Between a key's value as JSON and its member of a plan. Pure. */
#pragma once

#include "config/keys.h"

/* NULL for a section, and for a text that is not set. */
json_t *members_to_json(const struct plan *plan, const struct key *key);
/*
 * Fills a plan from plan_new with the keys of a document or of a stored plan, and the defaults of
 * the others. It refuses a value of the wrong type.
 */
int members_from_json(const json_t *object, struct plan *plan, struct error *error);
