/* Project records, one folder each. Every call blocks, and is safe on any thread. */
#pragma once

#include "common/os/task.h"
#include "model/project.h"

#define AUTO_PROJECTS __attribute__((cleanup(project_list_free)))

struct project_list {
    struct project *items;
    size_t count;
};

/* The project that the real path `folder` belongs to. It may have no record yet. */
int project_locate(const char *folder, const struct task *task, struct project *project,
                   struct error *error);
int project_by_id(const char *id, struct project *project, struct error *error);
/* Fails if a newer yard wrote the project's record. The two calls above do so too. */
int project_check_record(const struct project *project, struct error *error);
bool project_exists(const char *id);
/* All of them, and their workspaces, whoever wrote their records. */
struct project_list project_list(void);
void project_list_free(struct project_list *list);

/* Gives it a record, or finds the one that another thread just made. */
int project_register(struct project *project, struct error *error);
int project_move(struct project *project, const char *path, struct error *error);
/* Notes a folder whose checkouts belong to the project; "" for none. */
int project_set_worktrees(const struct project *project, const char *folder, struct error *error);
/* Deletes the record and all data. */
int project_remove(const struct project *project, struct error *error);

/* What stands for a throwaway VM on the same folder, under a new id. */
struct project project_throwaway(const struct project *project);
/* A file in the project's folder, and its engine's socket. They do not block. Caller frees. */
char *project_file(const struct project *project, const char *name);
char *project_socket(const struct project *project);
/* A file in the folder of project_owner(). */
char *project_owners_file(const struct project *project, const char *name);
