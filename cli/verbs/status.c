#include "cli/output.h"
#include "cli/posture.h"
#include "cli/verbs.h"
#include "cli/yardd.h"
#include "common/buffer.h"
#include "common/text.h"

static void print_isolation(const json_t *status)
{
    AUTO_FREE char *hypervisor = output_join(json_at(status, "confinement.hypervisor"), "none");
    AUTO_FREE char *file_server = output_join(json_at(status, "confinement.file_server"), "none");
    const char *why = json_text(status, "accel_reason");
    output_field("backend", "%s, %s, %s start", json_text(status, "backend"),
                 json_text(status, "accel"), json_text(status, "start"));
    output_field("isolation", "%s%s%s", json_text(status, "isolation.tier"), *why ? ": " : "", why);
    output_field("confinement", "QEMU: %s\nfile server: %s", hypervisor, file_server);
}

/* The egress process carries all of the VM's traffic to the outside. */
static void print_egress(const json_t *egress)
{
    if (!json_is_object(egress))
        return;
    AUTO_BUFFER struct buffer line = {0};
    const uintmax_t restarts = json_count(egress, "restarts");
    buffer_add_text(&line, json_text(egress, "state"));
    if (*json_text(egress, "reason"))
        buffer_printf(&line, " (%s)", json_text(egress, "reason"));
    if (restarts)
        buffer_printf(&line, "; restarted %ju time%s", restarts, restarts == 1 ? "" : "s");
    if (text_equal(json_text(egress, "state"), "down"))
        buffer_add_text(&line,
                        "; the VM has no network until yardd has started this process again");
    output_field("egress", "%s", buffer_text(&line));
}

static void print_vm(const json_t *status)
{
    if (*json_text(status, "accel"))
        print_isolation(status);
    else
        output_field("backend", "%s", json_text(status, "backend"));
    posture_size(status);
    posture_shares(status);
    output_field("network", "%s", json_text(status, "network_mode"));
    posture_broker(status);
    print_egress(json_at(status, "egress"));
    posture_limits(status);
    size_t index;
    json_t *port;
    json_array_foreach (json_at(status, "ports"), index, port)
        if (*json_text(port, "note"))
            output_notice(
                "the VM's port %ju is not on the same port of the host (%s); see `yard ports`",
                (uintmax_t)json_count(port, "guest_port"), json_text(port, "note"));
}

static int run_status(const struct invocation *invocation, struct error *error)
{
    json_auto_t *status = yardd_call("status", NULL, error);
    if (!status)
        return -1;
    if (invocation->json)
        return output_json(status);
    output_field("project", "%s", json_text(status, "project.path"));
    if (json_at(status, "project.workspace"))
        output_field("workspace", "%s", json_text(status, "project.workspace"));
    output_field("state", "%s (%s)", json_text(status, "state"), json_text(status, "reason"));
    if (*json_text(status, "started"))
        print_vm(status);
    if (*json_text(status, "socket")) {
        output_field("in use", "%s memory, %s disk", posture_usage(status, "memory_used").text,
                     posture_usage(status, "disk_used").text);
        output_field("socket", "%s", json_text(status, "socket"));
    }
    const json_t *warnings = json_at(status, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        output_field("warning", "%s", json_text_item(warnings, i));
    return 0;
}

const struct verb verb_status = {
    .name = "status",
    .function = run_status,
    .summary = "Show the state of this project's VM",
    .description =
        "It shows the settings that are in force now, which may differ from those in yard.yaml.",
    .flags = VERB_REPORTS,
};
