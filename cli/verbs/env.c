#include "cli/exports.h"
#include "cli/verbs.h"
#include "cli/yardd.h"

static int run_env(const struct invocation *invocation, struct error *error)
{
    if (exports_check_format(invocation, error) < 0)
        return -1;
    json_auto_t *result = yardd_call("env", NULL, error);
    if (!result)
        return -1;
    exports_print(invocation, json_at(result, "variables"));
    return 0;
}

static const struct verb_option env_options[] = {
    {"format", 0, "FORMAT", "Print them for sh (the default), fish, github or json"},
    {0},
};

const struct verb verb_env = {
    .name = "env",
    .function = run_env,
    .summary = "Print the variables that point docker and podman at the VM",
    .description = "It does not start the VM. In each new shell, run\n"
                   "  eval \"$(yard env)\"",
    .flags = VERB_REPORTS | VERB_EXPORTS,
    .options = env_options,
};
