#include "cli/output.h"
#include "cli/protections.h"
#include "cli/secrets.h"
#include "cli/session/command.h"
#include "cli/session/remote.h"
#include "cli/session/variables.h"
#include "cli/verbs.h"
#include "cli/yardd.h"
#include "common/os/clock.h"

/* A command that failed may have been refused a host, or have run out of disk or memory. */
static void mention_likely_causes(int64_t since)
{
    struct error ignored;
    json_auto_t *log = yardd_list("net", json_pack("{sI}", "since", (json_int_t)since), &ignored);
    output_refusals(json_at(log, "destinations"));
    json_auto_t *shortages = yardd_call("scarcity", NULL, &ignored);
    const json_t *warnings = json_at(shortages, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        output_notice("%s", json_text_item(warnings, i));
}

static int run_box(const struct invocation *invocation, struct error *error)
{
    if (variables_check(invocation, error) < 0)
        return -1;
    if (protections_offer(PROTECTIONS_TRUST | PROTECTIONS_RESTART, error) < 0)
        return -1;
    if (secrets_supply(SECRETS_MISSING, error) < 0)
        return -1;
    struct session session;
    const bool root = json_flag(invocation->options, "root");
    json_t *fields = json_pack("{sb sb}", "root", root, "or_ssh", true);
    json_auto_t *reply =
        session_open(&session, "box", protections_demand(invocation, fields), error);
    if (!reply || protections_confirm(invocation, reply, error) < 0)
        return -1;
    if (json_at(reply, "ssh"))
        return remote_enter(reply, invocation, error);
    command_describe(&session, reply, invocation);
    const int64_t start = clock_wall();
    const int status = session_run(&session, error);
    if (status > 0)
        mention_likely_causes(start);
    return status;
}

static const struct verb_option box_options[] = {
    {"root", 0, NULL, "Run it as root in the VM"},
    {"env", 'e', "NAME[=VALUE]", "Set a variable; with no value, pass on your own"},
    PROTECTIONS_STRICT_OPTION,
    {0},
};

const struct verb verb_box = {
    .name = "box",
    .function = run_box,
    .summary = "Open a shell in the VM, or run a command there",
    .description =
        "It starts the VM if need be, and begins in your current folder. yard exits with the\n"
        "command's status, or with 125 if yard itself fails. For example:\n"
        "  yard box make test",
    .operands = "[--] [COMMAND...]",
    .most = SIZE_MAX,
    .flags = VERB_RUNS_COMMAND,
    .options = box_options,
};
