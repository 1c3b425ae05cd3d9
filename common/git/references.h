/*
 * The files outside a git folder that git reads settings from or runs: included config files, the
 * folder of hooks, what hooks link to, and the scripts that settings name. Every call blocks.
 */
#pragma once

#include "common/git/settings.h"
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
/* The same with the user's settings too, but adding only absolute paths. */
void git_references_add_anchored(struct git_references *references,
                                 const struct git_references *users, const char *checkout,
                                 const char *home);
/* That for each submodule of the checkout. */
void git_references_add_submodules(struct git_references *references,
                                   const struct git_references *users, const char *checkout,
                                   const char *home);
/* Adds the links on the way to an absolute path, and the place that it leads to. */
void git_references_add_path(struct git_references *references, const char *path);
void git_references_copy(struct git_references *to, const struct git_references *from);
void git_references_free(struct git_references *references);

/* The folder with a checkout's config and hooks, whether or not it exists. Caller frees. */
char *git_common_folder(const char *checkout);
/* Adds the settings of one file, as far as it can be read. */
void git_read_config(const char *path, struct git_settings *settings);
