/*
 * Chooses the files of the user's folder that a tree begins with: those that git tracks, and those
 * that it does not ignore, but none that is hidden. It blocks.
 */
#pragma once

#include "common/text_list.h"
#include "review/files/walk.h"
#include "review/git/checkout.h"

struct survey_visitor {
    /* For each chosen file, link and folder. */
    enum walk_step (*found)(void *context, const struct walk_entry *entry, struct error *error);
    /* For each entered folder that has a .git, with its index read. May be NULL. */
    int (*found_checkout)(void *context, const char *path, const struct checkout *checkout,
                          struct error *error);
    void *context;
};

int survey_repo(int repo, const struct text_list *hide, const struct survey_visitor *visitor,
                struct error *error);
