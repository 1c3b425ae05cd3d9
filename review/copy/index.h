/* Corrects a copied git index where it would mislead git about the copied files. */
#pragma once

#include <git2.h>

#include "common/text_list.h"

/* `original` may be NULL. `git` is the private folder of the checkout at `path`. Blocks. */
int index_adjust(git_index *original, int repo, int git, const char *path,
                 const struct text_list *hide, struct error *error);
