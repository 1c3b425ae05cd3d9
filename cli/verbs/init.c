#include <stdio.h>

#include "cli/client/caller.h"
#include "cli/output.h"
#include "cli/verbs.h"
#include "cli/yardd.h"
#include "common/escape.h"

static void report_agent(const char *path, const json_t *agent)
{
    output_line("Wrote %s, which installs %s in the VM. Next:", path, json_text(agent, "title"));
    output_line("  yard secret set %s --host %s", json_text(agent, "secret"),
                json_text(agent, "host"));
    output_line("  yard trust");
    output_line("  yard workspace new a");
    output_line("  yard -w a box %s", json_text(agent, "command"));
    output_line("  yard workspace diff a");
    output_line("  yard workspace apply a");
}

static void report(const json_t *result)
{
    const char *path = json_text(result, "path");
    if (!json_flag(result, "written")) {
        output_line("This folder is a project now. %s was there already, and is unchanged.", path);
        return;
    }
    AUTO_FREE char *private = output_join(json_at(result, "private"), "");
    if (*private)
        output_notice("the VM can reach what is not public only once you have approved it: %s",
                      private);
    if (json_at(result, "agent")) {
        report_agent(path, json_at(result, "agent"));
        return;
    }
    const bool is_ready = json_flag(result, "trusted") && !*private;
    output_line("Wrote %s, which holds the VM's settings. Next: yard %s", path,
                is_ready ? "up" : "trust");
}

static int run_init(const struct invocation *invocation, struct error *error)
{
    const bool is_dry = json_flag(invocation->options, "dry-run");
    json_t *fields = json_pack("{so sb}", "variables", caller_registry_variables(), "offline",
                               json_flag(invocation->options, "offline"));
    const char *agent = invocation_value(invocation, "agent");
    if (agent)
        json_object_set_new(fields, "agent", json_printable(agent));
    json_auto_t *result = yardd_call(is_dry ? "propose" : "init", fields, error);
    if (!result)
        return -1;
    if (!is_dry) {
        report(result);
        return 0;
    }
    AUTO_FREE char *text = escape_terminal(json_text(result, "text"), ESCAPE_KEEP_LINES);
    fputs(text, stdout);
    return 0;
}

static const struct verb_option init_options[] = {
    {"agent", 0, "NAME", "Also install a coding agent: claude, codex or gemini"},
    {"dry-run", 0, NULL, "Print the file, even if there is one already, and change nothing"},
    {"offline", 0, NULL, "Look no name up, and ask no registry where its files are"},
    {0},
};

const struct verb verb_init = {
    .name = "init",
    .function = run_init,
    .summary = "Make this folder a project, and write its first yard.yaml",
    .description =
        "yard.yaml holds the VM's settings, and `man yard.yaml` lists them. The first one allows\n"
        "the registries that the repo's files and your own tools use. A file that is there\n"
        "already is left as it is.",
    .options = init_options,
};
