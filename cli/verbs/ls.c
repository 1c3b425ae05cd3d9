#include <string.h>

#include "cli/output.h"
#include "cli/posture.h"
#include "cli/verbs.h"
#include "cli/yardd.h"
#include "common/buffer.h"
#include "common/text.h"

enum {
    COMMAND_SHOWN = 40, /* bytes */
    PORTS_SHOWN = 4,
};

/* The host's side of each that is open there. Caller frees. */
static char *describe_ports(const json_t *vm)
{
    /* Without the agent, the backend's own tool forwards them. */
    const json_t *capabilities = json_at(vm, "capabilities");
    if (capabilities && !json_has_text(capabilities, "agent") &&
        json_is_string(json_at(vm, "started")))
        return text_copy("?");
    struct buffer text = {0};
    size_t index, count = 0;
    json_t *port;
    json_array_foreach (json_at(vm, "ports"), index, port) {
        const uint64_t number = json_count(port, "host_port");
        if (!number)
            continue;
        count++;
        if (count <= PORTS_SHOWN)
            buffer_printf(&text, "%s%ju%s", count > 1 ? "," : "", (uintmax_t)number,
                          text_equal(json_text(port, "transport"), "udp") ? "/udp" : "");
    }
    if (count > PORTS_SHOWN)
        buffer_printf(&text, ",+%zu", count - PORTS_SHOWN);
    if (count == 0)
        buffer_add_text(&text, "-");
    return buffer_take(&text);
}

/* Caller frees. */
static char *describe_containers(const json_t *vm)
{
    if (!json_is_integer(json_at(vm, "containers")))
        return text_copy("?");
    const uint64_t count = json_count(vm, "containers");
    return count ? text_format("%ju", (uintmax_t)count) : text_copy("-");
}

static void add_row(json_t *rows, const json_t *vm, const char *id, const char *folder,
                    const char *remark)
{
    AUTO_FREE char *containers = describe_containers(vm);
    AUTO_FREE char *ports = describe_ports(vm);
    json_array_append_new(
        rows, json_pack("[sssssss s+]", id, json_text(vm, "state"), json_text(vm, "backend"),
                        posture_usage(vm, "memory_used").text, posture_usage(vm, "disk_used").text,
                        containers, ports, folder, remark));
}

static void add_project(json_t *rows, const json_t *entry)
{
    const char *remark = json_flag(entry, "folder_missing")
                             ? " (missing: run `yard adopt ID` in its new folder, or `yard rm ID`)"
                             : "";
    const char *workspace = json_text(entry, "project.workspace");
    AUTO_FREE char *shown =
        *workspace ? text_format(" (workspace %s)", workspace) : text_copy(remark);
    add_row(rows, entry, json_text(entry, "project.id"), json_text(entry, "project.path"), shown);
}

/* It shows as many whole words of the command as fit. Caller frees. */
static char *describe_run(const json_t *run)
{
    const json_t *command = json_at(run, "command");
    if (!json_is_array(command))
        return text_copy(" (a throwaway VM)");
    AUTO_BUFFER struct buffer words = {0};
    for (size_t i = 0; i < json_array_size(command); i++) {
        const char *word = json_text_item(command, i);
        const bool fits = words.length + strlen(word) <= COMMAND_SHOWN;
        buffer_printf(&words, " %s", fits ? word : "...");
        if (!fits)
            break;
    }
    return text_format(" (yard run%s)", buffer_text(&words));
}

static void add_runs(json_t *rows, const json_t *runs)
{
    size_t index;
    json_t *run;
    json_array_foreach (runs, index, run) {
        AUTO_FREE char *remark = describe_run(run);
        add_row(rows, run, json_text(run, "id"), json_text(run, "folder"), remark);
    }
}

static int run_ls(const struct invocation *invocation, struct error *error)
{
    json_auto_t *result = yardd_list("ls", NULL, error);
    if (!result)
        return -1;
    if (invocation->json)
        return output_json(json_at(result, "projects"));
    json_auto_t *rows = json_pack("[[ssssssss]]", "ID", "STATE", "BACKEND", "MEMORY", "DISK",
                                  "CONTAINERS", "PORTS", "FOLDER");
    size_t index;
    json_t *entry;
    json_array_foreach (json_at(result, "projects"), index, entry) {
        add_project(rows, entry);
        add_runs(rows, json_at(entry, "runs"));
    }
    add_runs(rows, json_at(result, "other_runs"));
    output_table(rows);
    return 0;
}

const struct verb verb_ls = {
    .name = "ls",
    .function = run_ls,
    .summary = "List all projects and the states of their VMs",
    .description =
        "It works from any folder. MEMORY and DISK are what each VM uses on this host now.\n"
        "CONTAINERS is how many run, and PORTS are the host's. A ? stands for what is not known.\n"
        "The VM of each `yard run` that is under way has a line below its project's.",
    .flags = VERB_REPORTS,
};
