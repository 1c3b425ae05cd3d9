/* The two actions that make a baseline. Each blocks, and gives its result or NULL. */
#pragma once

#include "review/request.h"

/* Fills the empty tree from the repo. */
json_t *copy_repo(const struct review_request *request, struct error *error);
/* For a tree that holds only what a run wrote: records the repo's version of the touched paths. */
json_t *copy_touched(const struct review_request *request, struct error *error);
