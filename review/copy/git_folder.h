/*
 * Gives a copy a git folder of its own, with the checkout's history, branches and index. It shares
 * no file with the real one, and has none of its hooks, logs or credentials.
 */
#pragma once

#include "common/text_list.h"
#include "review/git/checkout.h"

/* Why the checkout's git folder cannot be copied, or NULL. */
const char *git_folder_problem(const struct checkout *checkout);
/* Makes `path`/.git in the tree, which no guest has seen yet. Blocks. */
int git_folder_copy(const struct checkout *checkout, int repo, int tree, const char *path,
                    const struct text_list *hide, struct error *error);
