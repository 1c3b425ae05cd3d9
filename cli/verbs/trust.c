#include "cli/approval.h"
#include "cli/output.h"
#include "cli/verbs.h"
#include "cli/yardd.h"

static int run_trust(const struct invocation *invocation, struct error *error)
{
    const bool git = json_flag(invocation->options, "git");
    const enum approval_manner manner = output_can_ask() ? APPROVAL_CONFIRM : APPROVAL_GIVEN;
    json_auto_t *result = git ? yardd_call("trust", json_pack("{sb}", "git", true), error)
                              : approval_seek(manner, false, error);
    if (!result)
        return -1;
    if (invocation->json)
        return output_json(result);
    if (git) {
        AUTO_FREE char *accepted = output_join(json_at(result, "accepted"), "nothing new");
        output_line("Accepted: %s", accepted);
    } else if (json_flag(result, "pending") && !json_flag(result, "accepted")) {
        return error_fail(error,
                          "nothing was trusted, so the changes in yard.yaml are not in force");
    } else {
        output_line("%s", json_flag(result, "accepted") ? "Trusted." : "Nothing has changed.");
    }
    return 0;
}

static const struct verb_option trust_options[] = {
    {"git", 0, NULL, "Approve instead the git settings that `yard status` warns of"},
    {0},
};

const struct verb verb_trust = {
    .name = "trust",
    .function = run_trust,
    .summary = "Show what changed in yard.yaml, and approve it",
    .description =
        "Programs in the VM can edit yard.yaml, so yard goes by the last copy that you approved.\n"
        "At a terminal, this asks first. In a script, it approves at once.",
    .flags = VERB_REPORTS,
    .options = trust_options,
};
