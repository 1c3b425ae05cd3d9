/* A snapshot is a name for one of the data disk's files. Every call blocks. */
#pragma once

#include "store/project.h"

/*
 * [{name, created, bytes, damaged}], as `yard snapshot ls --json` prints it. `bytes` is what a
 * snapshot adds to the files below it. A damaged one also has `problem`, which names the file.
 */
json_t *snapshots_list(const struct project *project);
int snapshots_check_name(const char *name, struct error *error);
/* Its file, or NULL if it is absent or cannot be used. Caller frees. */
char *snapshots_find(const struct project *project, const char *name, struct error *error);
/* Fails if there is a record of that name, even one that cannot be read. */
int snapshots_add(const struct project *project, const char *name, const char *disk,
                  struct error *error);
/* Removes a damaged snapshot too, but not one that a newer yard saved. */
int snapshots_remove(const struct project *project, const char *name, struct error *error);
/*
 * Deletes the files that nothing rests on. If the VM is `stopped`, it also folds each file that has
 * lost its name into the one above. While a record or a file is damaged, it only reports that.
 */
void snapshots_tidy(const struct project *project, bool stopped, const struct task *task);
