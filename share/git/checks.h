/*
 * The files of git that the guest must be able to write, and whose content can make git run a
 * program. Each check gives NULL for a harmless change, or else the reason. An empty file stands
 * for a missing one too.
 */
#pragma once

#include <stdbool.h>

#include "common/buffer.h"

struct git_edit {
    const char *folder; /* the git folder; for a `.git` file, the checkout */
    const struct buffer *before, *after;
};

typedef const char *git_check(const struct git_edit *edit);

/* config_check.c */
git_check git_check_config, git_check_sequencer_options;
/* How long the repository's object names are, in bytes. */
size_t git_hash_size(const char *folder);

/* index_check.c */
git_check git_check_index;

/* state_checks.c */
git_check git_check_pointer, git_check_commondir;
git_check git_check_todo, git_check_strategy, git_check_apply_options, git_check_rerere;
/* Any other name makes git run the program git-merge-NAME. */
bool git_is_builtin_strategy(const char *name);
