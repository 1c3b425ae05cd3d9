#include "common/signing/run_record.h"

#include <string.h>

#define PURPOSE "yard-run-1"

struct digest_text run_record_digest(const json_t *record)
{
    json_auto_t *covered = json_deep_copy(record);
    json_object_del(covered, "signature");
    AUTO_FREE char *text = json_dumps(covered, JSON_COMPACT | JSON_SORT_KEYS);
    struct digest digest;
    digest_start(&digest);
    if (text)
        digest_add(&digest, text, strlen(text));
    return digest_finish(&digest, 64);
}

void run_record_sign(json_t *record, const struct signature_key *key)
{
    json_object_set_new(record, "signer", json_string(key->public));
    const struct signature signature = signature_make(key, PURPOSE, run_record_digest(record));
    json_object_set_new(record, "signature", json_string(signature.text));
}

bool run_record_holds(const json_t *record)
{
    return signature_holds(json_text(record, "signature"), json_text(record, "signer"), PURPOSE,
                           run_record_digest(record));
}
