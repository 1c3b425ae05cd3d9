/*
 * The actions that compare a tree with the repo, and write to the repo. Each blocks, and gives its
 * result or NULL.
 *
 * A review goes in steps, each of which has a file here. `scan` reads what changed in the tree, and
 * `guard` refuses paths. `merge` and `obstacles` hold the rest against the repo as it is now.
 * `renames` pairs files, and `choice` selects. Then `report` describes the outcome and `writing`
 * writes it, both from the same bytes in memory.
 */
#pragma once

#include "review/request.h"

json_t *actions_diff(const struct review_request *request, struct error *error);
json_t *actions_apply(const struct review_request *request, struct error *error);
json_t *actions_undo(const struct review_request *request, struct error *error);
json_t *actions_recover(const struct review_request *request, struct error *error);
