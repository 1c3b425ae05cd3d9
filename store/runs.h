/* The records of `yard run`: a folder each, with record.json, output and results/. Every call
 * blocks. */
#pragma once

#include "store/project.h"

/* Caller frees. */
char *runs_file(const char *id, const char *name);
int runs_write(const char *id, json_t *record, struct error *error);
/* The records, oldest first: of the project at `path`, or with NULL of all. */
json_t *runs_list(const char *path);
int runs_remove(const char *id, struct error *error);
/* Keeps a project's newest 50, and none older than 30 days. */
void runs_prune(const char *path);
/* At yardd's start: deletes the disks of runs that an earlier one left, and marks their records. */
void runs_close_abandoned(void);
