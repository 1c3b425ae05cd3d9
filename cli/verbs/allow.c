#include "cli/output.h"
#include "cli/verbs.h"
#include "cli/yardd.h"
#include "common/units.h"

static int grant(const struct invocation *invocation, bool allow, struct error *error)
{
    uint64_t seconds;
    if (invocation_duration(invocation, "for", &seconds, error) < 0)
        return -1;
    json_t *rules = json_array();
    for (size_t i = 0; i < invocation->operand_count; i++)
        json_array_append_new(rules, json_printable(invocation->operands[i]));
    json_auto_t *result = yardd_call(
        "grant",
        json_pack("{so sb sI}", "rules", rules, "allow", allow, "seconds", (json_int_t)seconds),
        error);
    if (!result)
        return -1;
    AUTO_FREE char *list = output_join(json_at(result, "rules"), "");
    output_line("%s %s%s%s", allow ? "Allowed" : "Denied", list, seconds ? " for " : "",
                seconds ? units_duration(seconds).text : "");
    return 0;
}

static int run_allow(const struct invocation *invocation, struct error *error)
{
    return grant(invocation, true, error);
}

static int run_deny(const struct invocation *invocation, struct error *error)
{
    return grant(invocation, false, error);
}

static const struct verb_option allow_options[] = {
    {"for", 0, "DURATION", "Allow it only for this long, such as 15m"},
    {0},
};

const struct verb verb_allow = {
    .name = "allow",
    .function = run_allow,
    .summary = "Let the VM connect to a host, from now on",
    .description =
        "It needs no restart, and does not change yard.yaml. `yard net` shows what was refused.\n"
        "For example:\n"
        "  yard allow example.com",
    .operands = "HOST[:PORT]...",
    .least = 1,
    .most = SIZE_MAX,
    .options = allow_options,
};

const struct verb verb_deny = {
    .name = "deny",
    .function = run_deny,
    .summary = "Stop the VM from connecting to a host, from now on",
    .description = "It needs no restart, and does not change yard.yaml. `yard allow` undoes it.",
    .operands = "HOST[:PORT]...",
    .least = 1,
    .most = SIZE_MAX,
};
