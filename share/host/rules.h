/* The rules that this server was started with. They never change. */
#pragma once

#include "model/share_rules.h"

/* The parts of them that are compared with paths, folded. */
struct folded_rules {
    char *project, *worktrees;
    struct text_list hide;
    struct text_list readonly_paths, readonly_patterns; /* within a checkout */
    struct text_list fixed, pinned;                     /* absolute, from the shares */
};

/* The rules must last until the next call. */
void rules_use(const struct share_rules *rules);
const struct share_rules *rules_given(void);
const struct folded_rules *rules_folded(void);

/* The innermost share that has the path, or NULL. */
const struct share *rules_share_of(const char *path);
