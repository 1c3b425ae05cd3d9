#include "cli/output.h"
#include "cli/posture.h"
#include "cli/verbs.h"
#include "cli/yardd.h"
#include "common/units.h"

static int run_ls(const struct invocation *invocation, struct error *error)
{
    json_auto_t *result = yardd_list("ls", NULL, error);
    if (!result)
        return -1;
    if (invocation->json)
        return output_json(json_at(result, "projects"));
    json_auto_t *rows =
        json_pack("[[ssssss]]", "ID", "STATE", "BACKEND", "MEMORY", "DISK", "FOLDER");
    size_t index;
    json_t *entry;
    json_array_foreach (json_at(result, "projects"), index, entry)
        json_array_append_new(
            rows,
            json_pack("[sssss s+]", json_text(entry, "project.id"), json_text(entry, "state"),
                      json_text(entry, "backend"), posture_usage(entry, "memory_used").text,
                      posture_usage(entry, "disk_used").text, json_text(entry, "project.path"),
                      json_flag(entry, "folder_missing")
                          ? " (missing: run `yard adopt ID` in its new folder, or `yard rm ID`)"
                          : ""));
    output_table(rows);
    return 0;
}

const struct verb verb_ls = {
    .name = "ls",
    .function = run_ls,
    .summary = "List all projects and the states of their VMs",
    .description =
        "It works from any folder. MEMORY and DISK are what each VM uses on this host now.",
    .flags = VERB_REPORTS,
};
