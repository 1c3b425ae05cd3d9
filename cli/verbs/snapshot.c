#include "cli/output.h"
#include "cli/verbs.h"
#include "cli/yardd.h"
#include "common/text.h"
#include "common/units.h"

static void print_list(const json_t *snapshots)
{
    json_auto_t *rows = json_pack("[[sss]]", "NAME", "SAVED", "ADDS");
    size_t index;
    json_t *entry;
    json_array_foreach (snapshots, index, entry)
        json_array_append_new(rows, json_pack("[sss]", json_text(entry, "name"),
                                              json_text(entry, "created"),
                                              json_flag(entry, "damaged")
                                                  ? "damaged"
                                                  : units_size(json_count(entry, "bytes")).text));
    output_table(rows);
}

static int run_snapshot(const struct invocation *invocation, struct error *error)
{
    const char *action = invocation->operands[0], *name = invocation->operands[1];
    const bool saves = text_equal(action, "save"), restores = text_equal(action, "restore");
    if (name ? !saves && !restores && !text_equal(action, "rm") : !text_equal(action, "ls"))
        return error_set(error, ERROR_USAGE,
                         "`yard snapshot` takes ls, or save, restore or rm with a name");
    if (restores &&
        output_confirm_loss("the VM's containers, images, volumes and home folder as they are now",
                            json_flag(invocation->options, "force"), error) < 0)
        return -1;
    json_auto_t *result = yardd_list(
        "snapshot",
        json_pack("{ss so}", "action", action, "name", json_printable(name ? name : "")), error);
    if (!result)
        return -1;
    if (invocation->json)
        return output_json(json_at(result, "snapshots"));
    if (saves || restores)
        output_line("%s %s: images, containers, volumes and the home folder. The repo is not part "
                    "of a snapshot.",
                    saves ? "Saved" : "Restored", name);
    else if (!name)
        print_list(json_at(result, "snapshots"));
    return 0;
}

static const struct verb_option snapshot_options[] = {
    {"force", 'f', NULL, "Restore without asking"},
    {0},
};

const struct verb verb_snapshot = {
    .name = "snapshot",
    .function = run_snapshot,
    .summary = "Save the VM's data, or go back to data that you saved",
    .description = "  save NAME       Save the VM's containers, images, volumes and home folder\n"
                   "  ls              List the snapshots\n"
                   "  restore NAME    Replace the VM's data with a snapshot\n"
                   "  rm NAME         Delete a snapshot\n"
                   "The project's own files are not part of a snapshot.",
    .operands = "save|ls|restore|rm [NAME]",
    .least = 1,
    .most = 2,
    .flags = VERB_REPORTS,
    .options = snapshot_options,
};
