/*
 * A project's data disk: a chain of qcow2 files with an ext4 file system. A link names the top
 * file, and each file's header names the one below. Every call blocks; the caller frees strings.
 *
 * The VM's QEMU can write the whole folder of the chain, so nothing in there is believed. A header
 * may only pick another regular file of the same folder, which the VM could write anyway. What
 * leads anywhere else is kept in links outside the folder, and new files are made outside it too.
 */
#pragma once

#include "common/text_list.h"
#include "common/units.h"
#include "store/project.h"

#define DATA_DISK_FOLDING "Freeing the disk space of a removed snapshot"
#define DATA_DISK_SMALLEST GIB
#define DATA_DISK_DEFAULT (100 * GIB)

char *data_disk_folder(const struct project *project);
/* The top file. */
char *data_disk_path(const struct project *project);
/* Whether a name could be that of a file in the folder. */
bool data_disk_is_file_name(const char *name);
/* The size that the guest sees, or 0 if there is no disk yet or its top file is damaged. */
uint64_t data_disk_size(const struct project *project);

/*
 * Fills an empty list with the paths of the disk's files, the top one first. It fails if one is
 * damaged or leads out of the chain. Whoever opens the disk must be given this list, and must not
 * read the headers for it, because a running VM can change them again.
 */
int data_disk_chain(const struct project *project, struct text_list *chain, struct error *error);
/* The same for any file of a project's folder, such as a snapshot's. */
int data_disk_chain_from(const char *path, struct text_list *chain, struct error *error);
/* How many files a chain has, as far as it is sound. */
size_t data_disk_depth(const char *path);

/* Whether the project has never had one. */
bool data_disk_is_new(const struct project *project);
/* Makes the disk from a seed unless there is one, then checks its chain. It replaces no file. */
int data_disk_ensure(const struct project *project, const char *seed, struct error *error);
/*
 * Copies `top` and the files below it into `records`, the folder of a project that has no disk yet.
 * The copy owes nothing to the original afterwards.
 */
int data_disk_copy(const char *top, const char *records, const struct task *task,
                   struct error *error);
/* Makes an empty file on top of `base` the current one, in one atomic step. */
int data_disk_stack(const struct project *project, const char *base, const struct task *task,
                    struct error *error);
/*
 * Copies into a file what it shows of the file below, which is then no longer in its chain. The VM
 * must be stopped. The file shows the same at every step, so a crash loses nothing.
 */
int data_disk_fold(const struct project *project, const char *upper, const struct task *task,
                   struct error *error);
