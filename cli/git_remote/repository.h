/* The user's repository, into which git is fetching. Every call blocks. */
#pragma once

#include <stdio.h>

#include "common/text_list.h"

struct repository {
    struct text_list environment; /* the one that git gave, which names the repository */
};

/*
 * Takes git's variables out of this process's environment, so that neither a yardd that starts now
 * nor a secret's command is pointed at the repository.
 */
void repository_open(struct repository *repository);
/*
 * Adds a few hundred commits that it has and a workspace is likely to have, given that one's ids.
 */
int repository_list_commits(const struct repository *repository, const struct text_list *theirs,
                            struct text_list *commits, struct error *error);
/* Reads a pack, and stores it only if each of its objects is well formed. */
int repository_take_pack(const struct repository *repository, FILE *pack, struct error *error);
void repository_free(struct repository *repository);
