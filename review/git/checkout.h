/*
 * Finds the git folder of one of the user's checkouts. A guest may have written the files that lead
 * there, so a folder elsewhere counts only if it points back. Nothing is ever run. Every call
 * blocks.
 */
#pragma once

#include <git2.h>

#include "common/git/settings.h"
#include "common/memory.h"

#define AUTO_CHECKOUT __attribute__((cleanup(checkout_free)))

struct checkout {
    /* Both are -1 if there is no usable git folder. They differ in a linked worktree. */
    int own, common;
    struct git_settings settings;
    /* If the root is only a folder of the checkout: the top's path, and the way down, as "a/b/". */
    char *outer_top, *lead;
    git_index *index;    /* NULL until it is read, and if there is none */
    const char *problem; /* why a .git that is there cannot be used, or NULL */
};

/* Whether the folder at `path`, which is "" for the root, holds a .git. */
bool checkout_begins_at(int root, const char *path);
/* A root with no .git belongs to a checkout above, if that tracks any file in it. */
struct checkout checkout_open(int root, const char *path);
void checkout_read_index(struct checkout *checkout);
/* Whether git tracks the path, or anything below it. The path is from the opened folder. */
bool checkout_tracks(const struct checkout *checkout, const char *path);
/* A setting of the checkout, or else of the user. NULL if neither has it. Caller frees. */
char *checkout_setting(const struct checkout *checkout, const char *key);
void checkout_free(struct checkout *checkout);
