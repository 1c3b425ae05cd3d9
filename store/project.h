/* Project records, one folder each. Every call blocks, and is safe on any thread. */
#pragma once

#include <limits.h>

#include "common/json.h"
#include "common/os/task.h"

enum {
    PROJECT_ID_LENGTH = 12
};

struct project {
    char id[PROJECT_ID_LENGTH + 1]; /* empty until it has a record */
    char path[PATH_MAX];            /* empty if the record is past repair */
    bool disposable;                /* it stands for one `yard run`, and its id is the run's */
};

/* The project that the real path `folder` belongs to. It may have no record yet. */
int project_locate(const char *folder, const struct task *task, struct project *project,
                   struct error *error);
int project_by_id(const char *id, struct project *project, struct error *error);
/* All of them, as project_describe gives each. */
json_t *project_list(void);
/* Gives it a record, or finds the one that another thread just made. */
int project_register(struct project *project, struct error *error);
int project_move(struct project *project, const char *path, struct error *error);
/* Notes a folder whose checkouts belong to the project; "" for none. */
int project_set_worktrees(const struct project *project, const char *folder, struct error *error);
/* Deletes the record and all data. */
int project_remove(const struct project *project, struct error *error);

/* {id, path, name}, and back. These do not block. */
json_t *project_describe(const struct project *project);
void project_from_json(const json_t *description, struct project *project);
/* A file in the project's folder, and its engine's socket. Caller frees. */
char *project_file(const struct project *project, const char *name);
char *project_socket(const struct project *project);
