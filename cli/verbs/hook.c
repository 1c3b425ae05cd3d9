/*
 * Each shell gets its script from templates/hook, which then runs `yard hook --since` again and
 * again.
 */
#include <stdlib.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/shell/changes.h"
#include "cli/shell/exports.h"
#include "cli/shell/known_project.h"
#include "cli/verbs.h"
#include "common/digest.h"
#include "common/escape.h"
#include "common/os/system.h"
#include "common/places.h"
#include "common/text.h"

enum {
    STATE_LENGTH = 16
};

/* One of the hook's own, which the shell's children do not inherit. */
static void print_shell_variable(enum exports_format format, const char *name, const char *value)
{
    AUTO_FREE char *quoted = format == EXPORTS_FISH ? escape_fish(value) : escape_sh(value);
    if (format == EXPORTS_FISH)
        printf("set -g %s %s;\n", name, quoted);
    else
        printf("%s=%s\n", name, quoted);
}

/*
 * By its full path, so that a PATH which changes with the folder cannot put another in its place.
 */
static int print_script(const char *shell, enum exports_format format, struct error *error)
{
    AUTO_FREE char *name = text_format("hook/yard.%s", shell);
    AUTO_FREE char *program = system_own_program();
    AUTO_BUFFER struct buffer script = {0};
    if (places_read_template(name, &script, error) < 0)
        return -1;
    print_shell_variable(format, "_yard_program", *program ? program : "yard");
    fputs(buffer_text(&script), stdout);
    return 0;
}

/* A shell whose folder was deleted is still in that folder's project. Caller frees. */
static char *current_folder(void)
{
    char *folder = getcwd(NULL, 0);
    if (folder)
        return folder;
    const char *remembered = getenv("PWD");
    return text_copy(remembered ? remembered : "/");
}

static struct digest_text state_of(const char *folder, const char *outcome)
{
    struct digest digest;
    digest_start(&digest);
    digest_add_text(&digest, folder);
    digest_add_text(&digest, outcome ? outcome : "");
    return digest_finish(&digest, STATE_LENGTH);
}

/*
 * While the state stays the same it prints nothing, so what the user sets by hand holds until a cd.
 */
static void print_changes(enum exports_format format, const char *since)
{
    AUTO_FREE char *folder = current_folder();
    json_auto_t *variables = NULL;
    struct error error;
    const bool failed = known_project_variables(folder, &variables, &error) < 0;
    AUTO_FREE char *text = variables ? json_dumps(variables, JSON_COMPACT) : NULL;
    const struct digest_text state = state_of(folder, failed ? error.message : text);
    if (text_equal(state.text, since))
        return;
    if (failed) {
        output_error(&error);
        exports_print_dead(format);
    } else if (variables) {
        exports_print_engine(format, variables);
    } else {
        json_auto_t *changes = changes_to_leave();
        exports_print(format, changes);
    }
    print_shell_variable(format, "_yard_state", state.text);
}

static int run_hook(const struct invocation *invocation, struct error *error)
{
    const char *shell = invocation->operands[0];
    if (!text_equal(shell, "bash") && !text_equal(shell, "zsh") && !text_equal(shell, "fish"))
        return error_set(error, ERROR_USAGE, "`yard hook` takes bash, zsh or fish, not \"%s\"",
                         shell);
    const enum exports_format format = text_equal(shell, "fish") ? EXPORTS_FISH : EXPORTS_SH;
    const char *since = invocation_value(invocation, "since");
    if (!since)
        return print_script(shell, format, error);
    print_changes(format, since);
    return 0;
}

static const struct verb_option hook_options[] = {
    {"since", 0, "STATE", "Print what must change in this folder; the script itself uses this"},
    {0},
};

const struct verb verb_hook = {
    .name = "hook",
    .function = run_hook,
    .summary = "Print the script that makes docker and podman follow cd",
    .description =
        "In a project that yard knows, the shell then has the variables of `yard env`. Elsewhere\n"
        "it has your own. The script starts nothing, and reads no yard.yaml.\n"
        "Add one of these to the end of ~/.bashrc, ~/.zshrc or config.fish:\n"
        "  eval \"$(yard hook bash)\"\n"
        "  eval \"$(yard hook zsh)\"\n"
        "  yard hook fish | source",
    .operands = "bash|zsh|fish",
    .least = 1,
    .most = 1,
    .options = hook_options,
};
