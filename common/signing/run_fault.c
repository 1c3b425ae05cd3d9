#include "common/signing/run_fault.h"

#include "common/signing/run_record.h"
#include "common/text.h"

static bool digest_matches(const json_t *record, const json_t *digests, const char *name)
{
    return text_equal(json_text(json_at(record, "digests"), name), json_text(digests, name));
}

struct run_fault run_fault_find(const json_t *record, const json_t *digests, const char *key)
{
    if (!json_at(record, "signature"))
        return (struct run_fault){
            "unsigned", "it is unsigned, as those of earlier releases are, so nothing is proved"};
    if (!run_record_holds(record))
        return (struct run_fault){"record-edited", "the record was edited after it was signed"};
    if (key && !text_equal(key, json_text(record, "signer")))
        return (struct run_fault){RUN_FAULT_OTHER_KEY,
                                  "it was signed with another key than the one you gave"};
    if (!json_at(record, "digests"))
        return (struct run_fault){"incomplete",
                                  "its signature does not cover its files: the run has "
                                  "not ended, or yard could not read them"};
    if (!digest_matches(record, digests, "output"))
        return (struct run_fault){"output-edited", "the output was changed after the run"};
    if (!digest_matches(record, digests, "results"))
        return (struct run_fault){"results-edited",
                                  "a result file was changed, added or removed after the run"};
    return (struct run_fault){0};
}
