/*
 * Some file systems take several spellings for one name. Rules therefore go by folded paths, in
 * which those spellings are the same: letter case, Unicode's forms and invisible characters, and
 * dots and spaces at the end of a name.
 */
#pragma once

#include <stddef.h>

/* It has as many slashes as the path. Caller frees. */
char *fold_path(const char *path);

/* An absolute path, cut into one of the folders above it and what follows that. */
struct cut {
    const char *path, *folded;
    const char *rest, *folded_rest; /* NULL past the last cut */
};

/* Begins with "/", and ends with the path's parent. */
#define FOR_EACH_CUT(cut, path, folded)                                                            \
    for (struct cut cut = {path, folded, (path) + 1, (folded) + 1}; cut.rest; cut_advance(&cut))

void cut_advance(struct cut *cut);
/* Caller frees. */
char *cut_folder(const struct cut *cut);
