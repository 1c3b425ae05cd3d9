/* The signature in a run's record. It covers the record's values, and not their layout. */
#pragma once

#include "common/json.h"
#include "common/signing/signature.h"

enum {
    RUN_RECORD_VERSION = 1
};

/* Of all its fields but `signature`. */
struct digest_text run_record_digest(const json_t *record);
/* Sets `signer` and `signature`. */
void run_record_sign(json_t *record, const struct signature_key *key);
/* Whether `signature` is that of the key in `signer`, for the record as it is. */
bool run_record_holds(const json_t *record);
