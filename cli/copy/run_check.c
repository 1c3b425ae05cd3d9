#include "cli/copy/run_check.h"

#include "cli/copy/run_contents.h"
#include "cli/output.h"
#include "cli/progress/progress.h"
#include "common/signing/run_fault.h"
#include "common/signing/run_record.h"
#include "common/text.h"

static int print_json(const json_t *record, struct run_fault fault, bool pinned)
{
    json_auto_t *verdict = json_object();
    json_object_set_new(verdict, "ok", json_boolean(!fault.kind));
    json_object_set_new(verdict, "fault",
                        fault.kind
                            ? json_pack("{ss ss}", "kind", fault.kind, "detail", fault.detail)
                            : json_null());
    json_object_set(verdict, "key",
                    run_record_holds(record) ? json_at(record, "signer") : json_null());
    json_object_set_new(verdict, "key_checked", json_boolean(pinned && !fault.kind));
    json_object_set_new(verdict, "digest", json_string(run_record_digest(record).text));
    json_object_set_new(verdict, "record", json_deep_copy(record));
    output_json(verdict);
    return fault.kind ? 1 : 0;
}

static void print_intact(const json_t *record, bool pinned)
{
    AUTO_FREE char *command =
        json_dumps(json_at(record, "command"), JSON_COMPACT | JSON_ENCODE_ANY);
    output_line("The record, output and results of run %s are as they were signed.",
                json_text(record, "id"));
    output_field("command", "%s", command ? command : "");
    if (text_equal(json_text(record, "outcome"), "exited"))
        output_field("outcome", "status %ju", (uintmax_t)json_count(record, "status"));
    else
        output_field("outcome", "%s", json_text(record, "outcome"));
    output_field("started", "%s", json_text(record, "started"));
    output_field("digest", "%s", run_record_digest(record).text);
    output_field("signed by", "%s%s", json_text(record, "signer"),
                 pinned ? ", the key that you gave" : "");
    if (!pinned)
        output_line("Without --key, this proves only that the file is consistent: anyone can sign "
                    "with a key of their own.");
}

int run_check(const char *path, const char *key, bool json, struct error *error)
{
    if (key && signature_check_public(key, error) < 0)
        return -1;
    AUTO_RUN_CONTENTS struct run_contents contents = {0};
    progress_begin("Checking the run");
    const int result = run_contents_read(path, &contents, error);
    progress_end();
    if (result < 0)
        return -1;
    const struct run_fault fault = run_fault_find(contents.record, contents.digests, key);
    if (json)
        return print_json(contents.record, fault, key != NULL);
    if (fault.kind)
        return error_fail(error, "run %.64s fails its check: %s", json_text(contents.record, "id"),
                          fault.detail);
    print_intact(contents.record, key != NULL);
    return 0;
}
