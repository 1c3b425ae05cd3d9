/* A project: a folder on the host, and the id under which yard keeps its records. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "common/json.h"

/* In the folder of a project's records. */
#define PROJECT_RECORD "project.json"
/* The path once more, as a link, so that a damaged record does not lose the project. */
#define PROJECT_SPARE "path"

enum {
    PROJECT_ID_LENGTH = 12
};

struct project {
    char id[PROJECT_ID_LENGTH + 1]; /* empty until it has a record */
    char path[PATH_MAX];            /* empty if the record is past repair */
    bool disposable;                /* it stands for a throwaway VM, and its id is that VM's */
};

/* {id, path, name}, and back. */
json_t *project_describe(const struct project *project);
void project_from_json(const json_t *description, struct project *project);

bool project_is_id(const char *text);
/* Of a list of records, the one whose folder or worktrees folder is nearest above `folder`. */
bool project_find_deepest(const json_t *records, const char *folder, struct project *project);
