/* A project: a folder on the host, and the id under which yard keeps its records. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "common/json.h"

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
