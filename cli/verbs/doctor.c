#include <string.h>

#include "cli/output.h"
#include "cli/verbs.h"
#include "cli/yardd.h"
#include "common/text.h"

static void print_finding(const json_t *finding)
{
    AUTO_FREE char *detail = text_copy(json_text(finding, "detail"));
    for (char *rest = detail, *line; (line = strsep(&rest, "\n"));)
        output_line("%-9s%-21s%s", line == detail ? json_text(finding, "level") : "",
                    line == detail ? json_text(finding, "name") : "", line);
    if (*json_text(finding, "fix"))
        output_line("%30sfix: %s", "", json_text(finding, "fix"));
}

static int run_doctor(const struct invocation *invocation, struct error *error)
{
    json_auto_t *report = yardd_call("doctor", NULL, error);
    if (!report)
        return -1;
    bool ready = true;
    size_t index;
    json_t *finding;
    json_array_foreach (json_at(report, "findings"), index, finding) {
        ready &= !text_equal(json_text(finding, "level"), "problem");
        if (!invocation->json)
            print_finding(finding);
    }
    json_object_set_new(report, "ready", json_boolean(ready));
    if (invocation->json)
        output_json(report);
    else
        output_line("The %s backend %s.", json_text(report, "backend"),
                    ready ? "can run here" : "cannot run here yet");
    return ready ? 0 : 1;
}

const struct verb verb_doctor = {
    .name = "doctor",
    .function = run_doctor,
    .summary = "Check that this host can run VMs, and say how to fix it if not",
    .description = "It may start a small VM as a test. It exits with 1 if it finds a problem.",
    .flags = VERB_REPORTS,
};
