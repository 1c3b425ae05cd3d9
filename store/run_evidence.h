/* What a run has left beside its record, and whether that can be believed. Both block. */
#pragma once

#include "common/buffer.h"
#include "common/json.h"

#define AUTO_RUN_OUTPUT __attribute__((cleanup(run_evidence_free_output)))

enum {
    RUN_OUTPUT_TAIL_LIMIT = 1024 * 1024
};

struct run_output {
    struct buffer tail; /* UTF-8, with U+FFFD for each NUL and each byte that is not */
    uint64_t omitted;   /* the bytes of the file that come before it */
};

/* Fills a zeroed struct. A run that never began its command has an empty output. */
int run_evidence_read_output(const char *id, struct run_output *output, struct error *error);
void run_evidence_free_output(struct run_output *output);

/* Fails, saying why, unless this host signed the record, the output and the results as they are. */
int run_evidence_verify(const json_t *record, struct error *error);
