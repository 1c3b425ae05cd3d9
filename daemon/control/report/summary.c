#include "daemon/control/report/summary.h"

#include <stdlib.h>
#include <string.h>

#include "backends/calls.h"
#include "backends/ownership.h"
#include "backends/registry.h"
#include "common/os/file.h"
#include "common/text.h"
#include "daemon/control/report/containers.h"
#include "daemon/job/vm_address.h"
#include "store/data_disk.h"
#include "store/runs.h"

enum {
    LAST_LOOK_MS = 50
};

void summary_begin(struct summary *summary, const struct project *project, struct vm *vm,
                   int patience_ms)
{
    *summary = (struct summary){.project = project,
                                .vm = vm,
                                .ping = -1,
                                .containers = -1,
                                .deadline = clock_now() + patience_ms};
    if (!vm) {
        summary->status.state = STATE_ABSENT;
        summary->status.reason = text_copy("`yard up` creates it");
        return;
    }
    vm_read_status(vm, &summary->status);
    if (summary->status.state != STATE_RUNNING)
        return;
    const struct guest guest = vm_guest(vm, NULL, patience_ms);
    error_fail(&summary->silence, "podman does not answer");
    summary->ping = guest_engine_begin(&guest, "GET", "/_ping", NULL, &summary->silence);
}

void summary_ask_for_containers(struct summary *summary)
{
    if (summary->status.state == STATE_RUNNING)
        summary->containers = containers_ask(summary->vm);
}

void summary_free(struct summary *summary)
{
    if (summary->project) {
        memory_close_at(&summary->ping);
        memory_close_at(&summary->containers);
    }
    vm_status_free(&summary->status);
}

/* Another VM may have used up the time, and an answer that has come by now must still be read. */
static int time_left(const struct summary *summary)
{
    const int64_t left = summary->deadline - clock_now();
    return left > LAST_LOOK_MS ? (int)left : LAST_LOOK_MS;
}

static void await_ping(struct summary *summary)
{
    struct vm_status *status = &summary->status;
    if (status->state != STATE_RUNNING)
        return;
    const struct guest guest = vm_guest(summary->vm, NULL, time_left(summary));
    if (guest_engine_end(&guest, summary->ping, NULL, &summary->silence) == 200)
        return;
    status->state = STATE_UNRESPONSIVE;
    free(status->reason);
    status->reason = text_format("%s; `yard up` mends it", summary->silence.message);
}

/* Takes over `value`. NULL becomes null. */
static void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value ? value : json_null());
}

static json_t *number(uint64_t value)
{
    return json_integer((json_int_t)value);
}

static json_t *confinement_to_json(const struct backend_view *view)
{
    json_t *object = json_object();
    for (enum vm_part part = 0; part < PART_COUNT; part++)
        if (view->part_runs[part])
            put(object, backend_part_name(part), text_list_to_json(&view->confinement[part]));
    return object;
}

/* What the host can see from outside. */
static void put_measures(const struct summary *summary, const struct backend *backend,
                         const struct ownership *ownership, json_t *object)
{
    const struct vm_facts *facts = summary->status.facts;
    struct vm_address address;
    vm_address_of_project(&address, summary->project, backend, facts ? facts->ticket : NULL);
    AUTO_VIEW struct backend_view view = {0};
    backend_inspect(backend, &address.vm, &view);
    AUTO_FREE char *own_disks = data_disk_folder(summary->project);
    const char *disks = backend->image ? own_disks : ownership->data_folder;
    put(object, "memory_used", number(view.memory));
    put(object, "disk_used", number(disks ? file_usage(disks) : 0));
    put(object, "notices", json_printable_list(&view.notices));
    put(object, "confinement", view.confined ? confinement_to_json(&view) : NULL);
}

static void put_facts(const struct vm_facts *facts, json_t *object)
{
    const struct plan *plan = facts ? facts->plan : NULL;
    const bool on_image = facts && *facts->image.id;
    put(object, "start", facts ? json_string(vm_facts_start_name(facts)) : NULL);
    put(object, "started", facts ? json_string(facts->started.text) : NULL);
    put(object, "cpus", plan ? number(plan->cpus) : NULL);
    put(object, "memory", plan ? number(plan->memory) : NULL);
    put(object, "disk", plan ? number(plan->disk) : NULL);
    put(object, "shares", plan ? share_list_to_json(&plan->shares) : NULL);
    put(object, "share", plan ? plan_share_to_json(plan) : NULL);
    put(object, "limits", plan ? text_list_to_json(&plan->limits) : NULL);
    put(object, "accel", on_image ? json_string(accelerator_names[facts->accelerator]) : NULL);
    put(object, "accel_reason", on_image ? json_printable(facts->accelerator_reason) : NULL);
    put(object, "image", on_image ? image_summary_to_json(&facts->image) : NULL);
    put(object, "isolation", vm_facts_isolation_to_json(facts));
}

static json_t *words_to_json(const char *text)
{
    json_t *words = json_array();
    while (*text) {
        const size_t length = strcspn(text, " ");
        json_array_append_new(words, json_stringn(text, length));
        text += length + strspn(text + length, " ");
    }
    return words;
}

static json_t *egress_to_json(const struct egress_status *egress)
{
    json_t *object = json_object();
    put(object, "state", json_string(egress_state_name(egress->state)));
    put(object, "reason", json_printable(egress->reason));
    put(object, "pid", egress->pid ? json_integer(egress->pid) : NULL);
    put(object, "restarts", number(egress->restarts));
    put(object, "generation", number(egress->generation));
    put(object, "confinement", words_to_json(egress->confinement));
    return object;
}

static void put_network(const struct vm_status *status, const struct backend *backend,
                        json_t *object)
{
    /* Where the host does not decide, a VM keeps the rules that it was started with. */
    const bool is_live = backend_can(backend, CAPABILITY_HOST_EGRESS);
    const struct plan *plan = is_live || !status->facts ? status->plan : status->facts->plan;
    put(object, "broker", plan ? plan_broker_to_json(plan) : NULL);
    put(object, "network_mode", plan ? json_string(policy_mode_names[plan->network.reach]) : NULL);
    put(object, "policy_generation", number(status->policy_generation));
    put(object, "egress", is_live ? egress_to_json(&status->egress) : NULL);
    put(object, "ports", port_statuses_to_json(&status->ports));
}

void summary_finish(struct summary *summary, const struct plan *plan, json_t *object)
{
    const struct project *project = summary->project;
    const struct vm_status *status = &summary->status;
    AUTO_OWNERSHIP struct ownership ownership = {0};
    struct error ignored;
    ownership_read(project, &ownership, &ignored);
    const struct backend *backend = ownership.backend;
    if (!backend)
        backend = registry_for_plan(plan ? plan : status->plan);
    AUTO_TEXT_LIST struct text_list capabilities = {0};
    backend_list_capabilities(backend, &capabilities);
    AUTO_FREE char *socket = summary->vm ? project_socket(project) : NULL;

    put(object, "project", project_describe(project));
    put(object, "backend", json_string(backend->name));
    put(object, "capabilities", text_list_to_json(&capabilities));
    put(object, "socket", json_string(socket));
    put(object, "folder_missing", json_boolean(!file_exists(project->path)));
    put_measures(summary, backend, &ownership, object);
    put_facts(status->facts, object);
    put_network(status, backend, object);
    await_ping(summary);
    put(object, "state", json_string(vm_state_name(status->state)));
    put(object, "reason", json_printable(status->reason));
}

void summary_add_containers(const struct summary *summary, json_t *object)
{
    const enum vm_state state = summary->status.state;
    json_t *names = NULL;
    if (state == STATE_RUNNING)
        names = containers_await(summary->vm, summary->containers, time_left(summary));
    else if (state == STATE_STOPPED || state == STATE_SLEEPING)
        names = json_array();
    put(object, "containers", names ? number(json_array_size(names)) : NULL);
    put(object, "container_names", names);
}

json_t *summary_of_throwaway(const struct project *project, struct vm *vm)
{
    AUTO_SUMMARY struct summary summary = {
        .project = project, .vm = vm, .ping = -1, .containers = -1};
    vm_read_status(vm, &summary.status);
    const struct backend *backend = registry_for_plan(summary.status.plan);
    /* The trial VM of `yard doctor` has none. */
    json_auto_t *record = NULL;
    struct error ignored;
    runs_read(project->id, &record, &ignored);

    json_t *object = json_object();
    put(object, "id", json_string(project->id));
    put(object, "folder", json_string(project->path));
    put(object, "command", json_incref(json_at(record, "command")));
    put(object, "backend", json_string(backend->name));
    put(object, "state", json_string(vm_state_name(summary.status.state)));
    put_measures(&summary, backend, &(struct ownership){0}, object);
    return object;
}
