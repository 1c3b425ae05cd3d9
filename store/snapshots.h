/* A snapshot is a name for one of the data disk's files. Every call blocks. */
#pragma once

#include "store/project.h"

/* [{name, created, bytes}]; `bytes` is what it adds to the files below it. */
json_t *snapshots_list(const struct project *project);
int snapshots_check_name(const char *name, struct error *error);
/* Its file, or NULL. Caller frees. */
char *snapshots_find(const struct project *project, const char *name, struct error *error);
int snapshots_add(const struct project *project, const char *name, const char *disk,
                  struct error *error);
int snapshots_remove(const struct project *project, const char *name, struct error *error);
/*
 * Deletes the files that nothing rests on. If the VM is `stopped`, it also folds each file that has
 * lost its name into the one above. It does nothing while a snapshot's record is unreadable.
 */
void snapshots_tidy(const struct project *project, bool stopped, const struct task *task);
