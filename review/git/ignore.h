/*
 * Git's ignore rules, followed along a walk. Unlike model/path_pattern.h, these must agree with git
 * in every detail, letter case among them. Paths are from the walk's root.
 */
#pragma once

#include "review/git/checkout.h"

/* The rules in force in one folder. NULL has none. */
struct ignore;

/* Adds the .gitignore of the folder at `path` to the rules of the folder above. Blocks. */
struct ignore *ignore_enter(struct ignore *above, int root, const char *path);
/* The same at the top of a checkout, where its own and the user's rules replace those above. */
struct ignore *ignore_enter_checkout(struct ignore *above, int root, const char *path,
                                     const struct checkout *checkout);
/* Frees the rules of one folder, and gives those of the folder above. */
struct ignore *ignore_leave(struct ignore *ignore);
/* For an entry of the folder. Whether the folder is itself ignored is for the caller to know. */
bool ignore_covers(const struct ignore *ignore, const char *path, bool is_folder);
