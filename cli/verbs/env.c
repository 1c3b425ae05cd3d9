#include "cli/shell/changes.h"
#include "cli/shell/exports.h"
#include "cli/verbs.h"
#include "cli/yardd.h"

static int run_env(const struct invocation *invocation, struct error *error)
{
    enum exports_format format;
    if (exports_choose_format(invocation, &format, error) < 0)
        return -1;
    if (json_flag(invocation->options, "unset")) {
        json_auto_t *changes = changes_to_leave();
        exports_print(format, changes);
        return 0;
    }
    json_auto_t *result = yardd_call("env", NULL, error);
    if (!result)
        return -1;
    exports_print_engine(format, json_at(result, "variables"));
    return 0;
}

static const struct verb_option env_options[] = {
    {"format", 0, "FORMAT", "Print them for sh (the default), fish, github or json"},
    {"unset", 0, NULL, "Take them away, and bring back your own values"},
    {0},
};

const struct verb verb_env = {
    .name = "env",
    .function = run_env,
    .summary = "Print the variables that point docker and podman at the VM",
    .description = "It does not start the VM. In each new shell, run\n"
                   "  eval \"$(yard env)\"\n"
                   "or let `yard hook` do that at each cd.",
    .flags = VERB_REPORTS | VERB_EXPORTS,
    .options = env_options,
};
