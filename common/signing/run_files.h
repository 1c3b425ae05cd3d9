/*
 * The digests of a run's files, which come out the same from its folder and from a tar file of
 * that, in any order. They cover names, kinds and contents, but not modes, owners or times.
 */
#pragma once

#include "common/digest.h"
#include "common/json.h"
#include "common/text_list.h"

#define RUN_RECORD_FILE "record.json"
/* Applying changes this folder, so it is neither signed nor exported. */
#define RUN_CHANGES_FOLDER "changes"
#define AUTO_RUN_FILES __attribute__((cleanup(run_files_free)))

enum run_file_kind {
    RUN_FILE_PLAIN,
    RUN_FILE_FOLDER,
    RUN_FILE_LINK,
    RUN_FILE_SPECIAL,
};

/* A zeroed struct has no files. */
struct run_files {
    struct text_list output, results; /* a digest for each file */
    uint64_t count, bytes;
};

/* Call it before reading each file. It fails once there is far more than a run can leave. */
int run_files_count(struct run_files *files, uint64_t size, struct error *error);
/* `name` is relative to the run's folder. `content` has had a file's bytes, or a link's target. */
void run_files_add(struct run_files *files, const char *name, enum run_file_kind kind,
                   struct digest *content);
/* Adds all in a run's folder but the record and the changes. It follows no link. Blocks. */
int run_files_add_folder(struct run_files *files, const char *folder, struct error *error);
/* {output, results}. The second covers every file but the record and the output. */
json_t *run_files_digests(struct run_files *files);
void run_files_free(struct run_files *files);
