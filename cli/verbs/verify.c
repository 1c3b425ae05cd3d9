#include "cli/output.h"
#include "cli/progress/progress.h"
#include "cli/verbs.h"
#include "cli/verify/checks.h"
#include "cli/yardd.h"

static void print_report(const json_t *report)
{
    size_t index;
    json_t *check;
    json_array_foreach (json_at(report, "checks"), index, check) {
        const bool passed = json_flag(check, "passed");
        output_field(passed ? "ok" : "FAILED", "%s%s%s", json_text(check, "name"),
                     passed ? "" : ": ", json_text(check, "detail"));
    }
    const json_t *warnings = json_at(report, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        output_field("warning", "%s", json_text_item(warnings, i));
    output_field("isolation", "%s", json_text(report, "isolation.tier"));
}

/* `status` warns of what is not in force, and here each of those is a failed check instead. */
static void drop_gaps(json_t *warnings, const json_t *gaps)
{
    for (size_t i = json_array_size(warnings); i-- > 0;) {
        bool is_gap = false;
        for (size_t j = 0; j < json_array_size(gaps); j++)
            is_gap |=
                json_equal(json_array_get(warnings, i), json_at(json_array_get(gaps, j), "text"));
        if (is_gap)
            json_array_remove(warnings, i);
    }
}

static int run_verify(const struct invocation *invocation, struct error *error)
{
    json_auto_t *posture = yardd_call("posture", NULL, error);
    if (!posture)
        return -1;
    progress_begin("Testing the VM's isolation");
    json_t *checks = checks_run(posture);
    progress_end();
    json_t *warnings = json_at(posture, "warnings");
    drop_gaps(warnings, json_at(posture, "not_in_force"));
    if (!json_at(posture, "not_in_force"))
        json_array_append_new(warnings,
                              json_string("the yardd that runs is too old to tell which "
                                          "protections are in force; run `yard daemon stop`"));
    const json_t *secrets = json_at(posture, "secrets");
    for (size_t i = 0; i < json_array_size(secrets); i++)
        json_array_append_new(warnings,
                              json_sprintf("%s looks like a secret, and the VM can read it",
                                           json_text_item(secrets, i)));
    bool passed = true;
    for (size_t i = 0; i < json_array_size(checks); i++)
        passed &= json_flag(json_array_get(checks, i), "passed");
    json_auto_t *report = json_pack("{sb so sO sO}", "passed", passed, "checks", checks, "warnings",
                                    warnings, "isolation", json_at(posture, "isolation"));
    if (invocation->json)
        output_json(report);
    else
        print_report(report);
    return passed ? 0 : 1;
}

const struct verb verb_verify = {
    .name = "verify",
    .function = run_verify,
    .summary = "Test that the running VM is isolated from this host",
    .description =
        "From inside the VM, it tries to reach what should be out of reach. It also checks that\n"
        "each protection in yard.yaml is in force. It exits with 1 if any check fails.",
    .flags = VERB_REPORTS,
};
