#include <string.h>

#include "cli/output.h"
#include "cli/protections.h"
#include "cli/secrets.h"
#include "cli/session/command.h"
#include "cli/session/variables.h"
#include "cli/verbs.h"
#include "cli/yardd.h"
#include "common/text.h"
#include "common/units.h"

/* For the record. The command itself goes as bytes, and values never go into the request. */
static json_t *describe(const struct invocation *invocation, uint64_t seconds)
{
    const char *network = invocation_value(invocation, "network"),
               *from = invocation_value(invocation, "from");
    const json_t *given = json_at(invocation->options, "env");
    json_t *command = json_array(), *names = json_array();
    for (size_t i = 0; i < invocation->operand_count; i++)
        json_array_append_new(command, json_printable(invocation->operands[i]));
    for (size_t i = 0; i < json_array_size(given); i++)
        json_array_append_new(
            names, json_stringn(json_text_item(given, i), strcspn(json_text_item(given, i), "=")));
    return json_pack("{so so sb sI so* so*}", "command", command, "variables", names, "write",
                     json_flag(invocation->options, "write"), "seconds", (json_int_t)seconds,
                     "network", network ? json_printable(network) : NULL, "from",
                     from ? json_printable(from) : NULL);
}

static int run_run(const struct invocation *invocation, struct error *error)
{
    uint64_t seconds;
    if (invocation_duration(invocation, "timeout", &seconds, error) < 0)
        return -1;
    if (variables_check(invocation, error) < 0)
        return -1;
    if (protections_offer(PROTECTIONS_TRUST, error) < 0)
        return -1;
    if (secrets_supply(SECRETS_ANEW, error) < 0)
        return -1;
    struct session session;
    json_t *fields = protections_demand(invocation, describe(invocation, seconds));
    json_auto_t *reply = session_open(&session, "run", fields, error);
    if (!reply || protections_confirm(invocation, reply, error) < 0)
        return -1;
    command_describe(&session, reply, invocation);
    session.tells_of_ending = true;
    const int status = session_run(&session, error);

    /* If yardd has died, this also starts the next one, which clears the VM away. */
    struct error ignored;
    json_auto_t *record =
        yardd_list("runs", json_pack("{ss}", "run", json_text(reply, "run")), &ignored);
    if (text_equal(json_text(record, "outcome"), "timed-out"))
        output_notice("the command was ended after %s, the limit given with --timeout",
                      units_duration(seconds).text);
    if (status != 0)
        output_refusals(json_at(record, "egress"));
    output_step("To see the record of this run: yard runs show %s", json_text(reply, "run"));
    return status;
}

static const struct verb_option run_options[] = {
    {"env", 'e', "NAME[=VALUE]", "Set a variable; with no value, pass on your own"},
    {"write", 0, NULL, "Let it change the project's files on this host"},
    {"network", 0, "MODE", "Narrow its network to none, allowlist or public"},
    {"timeout", 0, "DURATION", "End it after this long, with status 124"},
    {"from", 0, "SNAPSHOT", "Start with a copy of this snapshot's data"},
    PROTECTIONS_STRICT_OPTION,
    {0},
};

const struct verb verb_run = {
    .name = "run",
    .function = run_run,
    .summary = "Run one command in a new VM that is deleted afterwards",
    .description = "The command sees the project's files, but by default its changes to them are "
                   "only kept\n"
                   "for `yard runs diff` and `yard runs apply`.\n"
                   "yard exits with the command's status, or with 125 if yard itself fails. `yard "
                   "runs` shows\n"
                   "the record of each run. For example:\n"
                   "  yard run make test",
    .operands = "[--] COMMAND...",
    .least = 1,
    .most = SIZE_MAX,
    .flags = VERB_RUNS_COMMAND,
    .options = run_options,
};
