#include "cli/output.h"
#include "cli/verbs.h"
#include "cli/yardd.h"

static int run_init(const struct invocation *invocation, struct error *error)
{
    (void)invocation;
    json_auto_t *result = yardd_call("init", NULL, error);
    if (!result)
        return -1;
    if (!json_flag(result, "written"))
        output_line("This folder is a project now. %s was there already, and is unchanged.",
                    json_text(result, "path"));
    else
        output_line("Wrote %s, which holds the VM's settings. Next: yard %s",
                    json_text(result, "path"), json_flag(result, "trusted") ? "up" : "trust");
    return 0;
}

const struct verb verb_init = {
    .name = "init",
    .function = run_init,
    .summary = "Make this folder a project, and write its first yard.yaml",
    .description =
        "yard.yaml holds the VM's settings, and `man yard.yaml` lists them. A file that is there\n"
        "already is left as it is.",
};
