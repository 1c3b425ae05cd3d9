/* Whether a run's record and its files are as they were signed. */
#pragma once

#include "common/json.h"

#define RUN_FAULT_OTHER_KEY "other-key"

struct run_fault {
    const char *kind; /* NULL for none */
    const char *detail;
};

/* `digests` is from run_files_digests. `key` is the public key that must have signed, or NULL. */
struct run_fault run_fault_find(const json_t *record, const json_t *digests, const char *key);
