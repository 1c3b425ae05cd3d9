/* A project: a folder on the host, and the id under which yard keeps its records. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "common/json.h"

/* In the folder of a project's records. */
#define PROJECT_RECORD "project.json"
/* The path once more, as a link, so that a damaged record does not lose the project. */
#define PROJECT_SPARE "path"
/* A workspace has this record instead, and takes its path from its project's. */
#define WORKSPACE_RECORD "workspace.json"
/* Beside it: the copy that its VM can write, and the files as they were when they were copied. */
#define WORKSPACE_TREE "tree"
#define WORKSPACE_BASELINE "baseline"

enum {
    PROJECT_ID_LENGTH = 12,
    WORKSPACE_NAME_LIMIT = 40,
};

struct project {
    char id[PROJECT_ID_LENGTH + 1]; /* empty until it has a record */
    char path[PATH_MAX];            /* empty if the record is past repair */
    bool disposable;                /* it stands for a throwaway VM, and its id is that VM's */
    /* Both are empty, unless it stands for a workspace or for a throwaway VM of one. */
    char parent[PROJECT_ID_LENGTH + 1];
    char workspace[WORKSPACE_NAME_LIMIT + 1];
};

bool project_is_workspace(const struct project *project);
/* The project whose config, grants and logins hold for it: a workspace's parent, or else itself. */
struct project project_owner(const struct project *project);

/* {id, path, name}, for a workspace with {parent, workspace} too, and back. */
json_t *project_describe(const struct project *project);
void project_from_json(const json_t *description, struct project *project);

bool project_is_id(const char *text);
/* Of a list of records, the one whose folder or worktrees folder is nearest above `folder`. */
bool project_find_deepest(const json_t *records, const char *folder, struct project *project);
