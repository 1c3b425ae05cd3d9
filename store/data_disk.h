/*
 * A project's data disk: a chain of qcow2 files with an ext4 file system. A link names
 * the top one, and the files below it never change. Every call blocks; the caller frees strings.
 */
#pragma once

#include "common/units.h"
#include "store/project.h"

#define DATA_DISK_SMALLEST GIB
#define DATA_DISK_DEFAULT (100 * GIB)

char *data_disk_folder(const struct project *project);
/* The top file. */
char *data_disk_path(const struct project *project);
/* The file below one, or NULL. */
char *data_disk_parent(const char *path);
/* Whether a file's header can be believed. */
bool data_disk_is_sound(const char *path);
/* How many files a chain has, up to a thousand. */
size_t data_disk_depth(const char *path);
/* The size that the guest sees, or 0 if there is no disk yet. */
uint64_t data_disk_size(const struct project *project);
/* Adds the files of the chain that lie in another project's folder. */
void data_disk_list_foreign(const struct project *project, json_t *paths);

/* Makes the disk from a seed, unless there is one. An existing file is never replaced. */
int data_disk_ensure(const struct project *project, const char *seed, struct error *error);
/* Makes an empty file on top of `base` the current one, in one atomic step. */
int data_disk_stack(const struct project *project, const char *base, const struct task *task,
                    struct error *error);
