/* Gathers the broker's terms for a plan: its secrets, its authority and the host's. Blocks. */
#pragma once

#include "daemon/secrets/values.h"
#include "model/broker_terms.h"
#include "model/plan.h"

/*
 * Fills empty terms as far as it can, also when it fails: a secret that cannot be read is there
 * without a value, so that its placeholder is refused and never sent. The error is the first that
 * it met.
 */
int terms_gather(const struct plan *plan, const struct text_list *environment,
                 struct broker_terms *terms, struct error *error);
/* Fails unless each of the plan's secrets has a value, or can be given one with that effort. */
int terms_read_secrets(const struct plan *plan, enum values_effort effort, struct error *error);
/* Adds the plan's secrets that are defined, as they are stored. */
void terms_list_secrets(const struct plan *plan, struct secret_list *list);
/* Adds NAME=PLACEHOLDER for each of the plan's secrets that is defined. */
void terms_add_placeholders(const struct plan *plan, struct text_list *variables);
/* {VARIABLE: PLACEHOLDER} for the host's variables that may hold one of their values. */
json_t *terms_placeholders(const struct plan *plan);
/* Adds a sentence for each secret that has no host in the plan's allow list. */
void terms_list_misgivings(const struct plan *plan, struct text_list *sentences);
