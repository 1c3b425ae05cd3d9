/* The copy of a project's config that yardd obeys. Every call blocks. */
#pragma once

#include "common/error.h"
#include "model/project.h"

#define AUTO_TRUSTED __attribute__((cleanup(trusted_free)))

struct trusted {
    char *text;       /* NULL for no config */
    char *git_folder; /* of a linked worktree; may be NULL */
    char *template;   /* the text of the file that `lima.template` names; may be NULL */
    bool approved;    /* by the user, rather than for being harmless */
};

/* A project that has none gives a zeroed struct. */
int trusted_read(const struct project *project, struct trusted *trusted, struct error *error);
int trusted_write(const struct project *project, const struct trusted *trusted,
                  struct error *error);
/* Holds a copy of `from` in place of what `to` held. */
void trusted_replace(struct trusted *to, const struct trusted *from);
void trusted_free(struct trusted *trusted);
