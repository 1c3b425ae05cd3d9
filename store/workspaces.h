/*
 * A project's workspaces. Each has an id and a folder of records, as a project does. Every call
 * blocks, and is safe on any thread.
 */
#pragma once

#include "store/project.h"

/* Sorted by name. `project` may itself be one of them. */
struct project_list workspaces_list(const struct project *project);
/* `workspace` may be `project`. */
int workspaces_find(const struct project *project, const char *name, struct project *workspace,
                    struct error *error);

#define AUTO_WORKSPACE_DRAFT __attribute__((cleanup(workspaces_drop_draft)))

/* A workspace that nothing lists yet, and of which a crash leaves nothing. */
struct workspace_draft {
    struct project workspace;
    char *folder; /* NULL once it is committed */
};

/* Checks the name, and makes the record and an empty tree. `snapshot` may be "". */
int workspaces_begin(const struct project *project, const char *name, const char *snapshot,
                     struct workspace_draft *draft, struct error *error);
/* Fails if the name was taken meanwhile, or the project is being removed or is gone. */
int workspaces_commit(struct workspace_draft *draft, struct error *error);
void workspaces_drop_draft(struct workspace_draft *draft);

#define AUTO_WORKSPACE_BAN __attribute__((cleanup(workspaces_lift_ban), unused))

/* While this lasts, the project gets no new workspace, so its removal cannot orphan one. */
struct workspace_ban;
struct workspace_ban *workspaces_ban_new(const struct project *project);
void workspaces_lift_ban(struct workspace_ban **ban);
