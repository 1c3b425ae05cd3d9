/*
 * A compose client on the host fills a container's variables from the user's shell and .env, which
 * may hold a secret's real value. The container gets the placeholder instead.
 */
#pragma once

#include "model/plan.h"

/* Replaces the values of the plan's secrets in every string. Gives whether it found any. Blocks. */
bool concealment_apply(const struct plan *plan, json_t *document);
