/* The records of `yard run`: a folder each, with record.json, output, results/ and changes/. Every
 * call blocks. A record that is damaged, or is a newer yard's, is never pruned or overwritten. */
#pragma once

#include "common/text_list.h"
#include "store/project.h"

/* Caller frees. */
char *runs_file(const char *id, const char *name);
int runs_write(const char *id, json_t *record, struct error *error);
/* Signs and writes the record of a run that is about to start, and tells the audit log. */
int runs_begin(json_t *record, struct error *error);
/* The same at its end. Now the signature covers the output and the results too. */
int runs_end(json_t *record, struct error *error);
/* `record` gets NULL if there is no such run. The error names a record that cannot be read. */
int runs_read(const char *id, json_t **record, struct error *error);
/*
 * The records, oldest first: of the project at `path`, or with NULL of all. `problems`, unless it
 * is NULL, gets a sentence for each record of any project that cannot be read.
 */
json_t *runs_list(const char *path, struct text_list *problems);
/* The folder with the run's tree/ and baseline/, or NULL with the reason why not. Caller frees. */
char *runs_changes_folder(const json_t *record, struct error *error);
int runs_remove(const char *id, struct error *error);
/* Keeps a project's newest 50, and none older than 30 days. */
void runs_prune(const struct project *project);
/* A project and each of its workspaces have runs of their own. */
bool runs_is_of(const json_t *record, const struct project *project);
/* At yardd's start: deletes the disks of runs that an earlier one left, and ends their records. */
void runs_close_abandoned(void);
