#include "cli/output.h"
#include "cli/verbs.h"
#include "cli/yardd.h"
#include "common/text.h"

static int run_rm(const struct invocation *invocation, struct error *error)
{
    const char *given = invocation->operands[0];
    if (given && !*given) {
        error_set(error, ERROR_USAGE, "the id is empty");
        return error_hint(error, "give an id from `yard ls`, or no argument to mean this project");
    }
    json_auto_t *found =
        yardd_call("locate", given ? json_pack("{so}", "id", json_printable(given)) : NULL, error);
    if (!found)
        return -1;
    const char *id = json_text(found, "project.id"), *path = json_text(found, "project.path");
    if (!*id) {
        output_step("%s has no VM, so there is nothing to remove.", path);
        return 0;
    }
    const char *workspace = json_text(found, "project.workspace");
    AUTO_FREE char *what =
        text_format("the containers, images, volumes, snapshots and home folder of %s%s%s",
                    *workspace ? "the workspace " : "", *workspace ? workspace : path,
                    *workspace ? ", and its copy of the files" : "");
    if (output_confirm_loss(what, json_flag(invocation->options, "force"), error) < 0)
        return -1;
    /* Its id is the only way to a workspace whose project's folder is gone. */
    const bool drops_work = text_equal(given, id) && json_flag(invocation->options, "force");
    json_auto_t *result =
        yardd_call("rm", json_pack("{ss sb}", "id", id, "force", drops_work), error);
    return result ? 0 : -1;
}

static const struct verb_option rm_options[] = {
    {"force", 'f', NULL, "Delete without asking"},
    {0},
};

const struct verb verb_rm = {
    .name = "rm",
    .function = run_rm,
    .summary = "Delete the VM and its data, but none of your own files",
    .description =
        "It deletes the VM's containers, images, volumes, snapshots and home folder. To delete\n"
        "another project's VM, give the ID that `yard ls` shows.",
    .operands = "[ID]",
    .most = 1,
    .options = rm_options,
};
