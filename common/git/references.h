/*
 * The files outside a git folder that git reads settings from or runs: included config files, the
 * folder of hooks, what hooks link to, and the scripts that settings name. Every call blocks.
 */
#pragma once

#include "common/text_list.h"

#define AUTO_GIT_REFERENCES __attribute__((cleanup(git_references_free)))

/* A zeroed struct has none. */
struct git_references {
    struct text_list absolute;
    /* These mean something else in each checkout. */
    struct text_list hook_folders, scripts;
};

/* Adds a config file, and what it and its includes name. `home` stands for a leading "~". */
void git_references_add_config(struct git_references *references, const char *path,
                               const char *home);
/* Adds all that the repository of a checkout names, and makes each relative one absolute too. */
void git_references_add_checkout(struct git_references *references, const char *checkout,
                                 const char *home);
void git_references_copy(struct git_references *to, const struct git_references *from);
void git_references_free(struct git_references *references);

/* The folder with a checkout's config and hooks, whether or not it exists. Caller frees. */
char *git_common_folder(const char *checkout);
