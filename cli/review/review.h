/* `diff`, `apply` and `undo`, for a workspace or a run. */
#pragma once

#include "cli/verbs.h"

/*
 * `action` is one of those three. `subject` is {"workspace": NAME} or {"run": ID}, and is taken
 * over. It reads --stat, --json and --digest from the invocation, and gives what a verb gives.
 */
int review_verb(const struct invocation *invocation, const char *action, json_t *subject,
                char *const *paths, size_t count, struct error *error);
