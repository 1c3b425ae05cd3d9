/*
 * Lists of patterns as in a .gitignore file, except that letter case does not count. A path is
 * relative to the top of a checkout. As in git, nothing inside a `.git` matches, unless the pattern
 * itself goes through one. Pure.
 */
#pragma once

#include <sys/types.h>

#include "common/text_list.h"

enum {
    PATH_PATTERN_LIMIT = 1024 /* bytes */
};

/* Whether the path, or a folder above it, matches. The last pattern that fits decides. */
bool path_patterns_match(const struct text_list *patterns, const char *path, bool is_folder);
/* The same for an entry of that type. A link matches as a file and as a folder. */
bool path_patterns_match_entry(const struct text_list *patterns, const char *path, mode_t type);
/* Whether a pattern names something below the path, which a link in its place could lead away. */
bool path_patterns_lead_through(const struct text_list *patterns, const char *path);

/* Whether the text has a wildcard, or takes earlier patterns back. */
bool path_pattern_is_special(const char *text);
/* Why the text cannot be a pattern, or NULL. */
const char *path_pattern_problem(const char *text);
/* A path that the pattern is likely to match. Caller frees. */
char *path_pattern_example(const char *pattern);
