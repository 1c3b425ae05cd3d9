/* One start for every backend. A step that needs one of its optional tables is skipped without. */
#include "daemon/lifecycle/start.h"

#include <stdlib.h>

#include "backends/calls.h"
#include "common/os/file.h"
#include "common/text.h"
#include "config/shares.h"
#include "daemon/boot/guest_setup.h"
#include "daemon/boot/image_boot.h"
#include "daemon/boot/layer.h"
#include "daemon/boot/routed_firewall.h"
#include "daemon/job/guest_steps.h"
#include "daemon/job/power.h"
#include "daemon/job/runtime.h"
#include "daemon/lifecycle/stop.h"
#include "daemon/lifecycle/turn.h"
#include "daemon/repo/warnings.h"
#include "store/audit.h"
#include "store/data_disk.h"
#include "store/home.h"

struct start {
    struct job *job;
    struct vm_facts *facts;
    int turn;
    struct boot_assets assets;
    enum layer_outcome layer;
    struct error layer_error;
    struct routed_firewall firewall;
    bool exists; /* the backend kept the VM from an earlier start */
    bool is_new; /* the backend is to keep one, and has none yet */
    bool had_disk;
    bool begun; /* there may be something to stop */
};

typedef int start_step(struct start *start, struct error *error);

static int check_folder(struct start *start, struct error *error)
{
    const char *path = start->job->project.path;
    if (file_exists(path))
        return 0;
    error_fail(error, "%s no longer exists", path);
    return error_hint(error, "if it was moved, run `yard adopt %s` in its new place",
                      start->job->project.id);
}

static int make_firewall(struct start *start, struct error *error)
{
    if (!start->job->backend->network)
        return 0;
    return routed_firewall_make(start->job, &start->firewall, error);
}

static int take_turn(struct start *start, struct error *error)
{
    if (backend_can(start->job->backend, CAPABILITY_CONCURRENT))
        return 0;
    start->turn = turn_take(start->job, error);
    return start->turn < 0 ? -1 : 0;
}

static int prepare_image(struct start *start, struct error *error)
{
    if (!start->job->backend->image)
        return 0;
    if (image_boot_prepare(start->job, &start->assets, start->facts, error) < 0)
        return -1;
    start->layer = layer_apply(start->job, &start->assets, &start->layer_error);
    if (start->layer != LAYER_FAILED)
        return 0;
    *error = start->layer_error;
    return -1;
}

/* A VM on yard's own disks is nothing but those once it has stopped, so there is none to find. */
static int find_kept_vm(struct start *start, struct error *error)
{
    struct job *job = start->job;
    if (job->backend->image)
        return 0;
    AUTO_LISTING struct backend_listing listing = {0};
    if (backend_list(job->backend, home_places()->run, &listing, &job->task, error) < 0)
        return -1;
    start->exists = text_list_has(&listing.names, job->address.name);
    start->is_new = !start->exists;
    if (start->is_new && job->ownership.backend)
        task_report(&job->task, TASK_NOTICE,
                    "%s no longer lists the VM %s, so this is a new one, without its data",
                    job->backend->tool, job->address.name);
    return text_list_has(&listing.running, job->address.name) ? power_reset(job, error) : 0;
}

static int prepare_repo(struct start *start, struct error *error)
{
    const struct job *job = start->job;
    const bool has_repo = !job->project.disposable && !project_is_workspace(&job->project);
    if (has_repo && warnings_accept_git(&job->project, false, error) < 0)
        return -1;
    return job->plan->overlay ? 0 : shares_prepare(job->plan, error);
}

/* This comes before the VM is made, so that no crash leaves one that nobody knows of. */
static int claim_ownership(struct start *start, struct error *error)
{
    struct job *job = start->job;
    start->begun = true;
    if (job->ownership.backend)
        return 0;
    /* A workspace that has a disk before its first start was given a snapshot's. */
    if (project_is_workspace(&job->project))
        job->restored = start->had_disk;
    job->ownership.backend = job->backend;
    text_list_add_all(&job->ownership.environment, job->environment);
    return ownership_write(&job->project, &job->ownership, error);
}

/* `boot` is NULL for a backend that brings its own image. */
static int attempt_launch(void *context, const struct backend_boot *boot, struct error *error)
{
    struct start *start = context;
    struct job *job = start->job;
    const struct backend_firewall routed = {.ruleset = start->firewall.ruleset,
                                            .mark = start->firewall.mark.text,
                                            .hosts = start->firewall.hosts};
    struct backend_spec spec = power_spec(job, boot, routed.ruleset ? &routed : NULL);
    start->facts->warm = boot && boot->template;
    if (power_on(job, &spec, start->exists, error) < 0)
        return error->code == ERROR_BUSY ? turn_explain_refusal(job, error) : -1;
    spec.vm = job->address.vm;
    if (!job->backend->channel)
        return guest_steps_await_engine(&job->guest, job->guest.timeout_ms, error);
    return guest_setup_system(job, &spec, boot ? &start->assets : NULL, start->facts, error);
}

static int launch(struct start *start, struct error *error)
{
    if (!start->job->backend->image)
        return attempt_launch(start, NULL, error);
    return image_boot_run(start->job, &start->assets, attempt_launch, start, error);
}

static int run_project_code(struct start *start, struct error *error)
{
    if (!start->job->backend->channel)
        return 0;
    return guest_setup_project(start->job, start->facts, error);
}

static int note_data_folder(struct start *start, struct error *error)
{
    struct job *job = start->job;
    const char *folder = job->started.data_folder;
    if (!folder || text_equal(folder, job->ownership.data_folder))
        return 0;
    free(job->ownership.data_folder);
    job->ownership.data_folder = text_copy(folder);
    return ownership_write(&job->project, &job->ownership, error);
}

static int record(struct start *start, struct error *error)
{
    const struct job *job = start->job;
    start->facts->ticket = json_deep_copy(job->started.ticket);
    return runtime_write(&job->project, RUNTIME_RUNNING, start->facts, job->environment, error);
}

static int take_steps(struct start *start, struct error *error)
{
    static const struct {
        start_step *take;
        const char *name;
    } steps[] = {
        {check_folder, "checking the folder"},
        {make_firewall, "making the firewall"},
        {take_turn, "taking a turn"},
        {prepare_image, "finding the image and the layer"},
        {find_kept_vm, "looking for a kept VM"},
        {prepare_repo, "preparing the repo"},
        {claim_ownership, "recording the backend"},
        {launch, "the rest of the launch"},
        {note_data_folder, "recording the data folder"},
        {run_project_code, "provision scripts and containers"},
        {record, "recording the VM"},
    };
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        if (steps[i].take(start, error) < 0)
            return -1;
        task_report(&start->job->task, TASK_TRACE, "host: %s", steps[i].name);
    }
    return 0;
}

/* A VM that never ran holds nothing of the user's, and goes. Any other is only stopped. */
static void undo(const struct start *start)
{
    struct job *job = start->job;
    struct error error;
    if (!start->begun)
        return;
    const int result = start->is_new ? stop_and_discard_vm(job, &error) : stop_vm(job, &error);
    if (result < 0)
        task_report(
            &job->task, TASK_NOTICE,
            "the VM %s may be left over from the failed start; run `yard %s` to clear it up: %s",
            job->address.name, start->is_new ? "rm" : "down", error.message);
}

static void audit_start(const struct job *job)
{
    json_t *details = json_object();
    json_object_set_new(details, "backend", json_string(job->backend->name));
    json_object_set_new(details, "isolation", vm_facts_isolation_to_json(job->facts));
    json_object_set_new(details, "network",
                        json_string(policy_mode_names[job->plan->network.reach]));
    json_object_set_new(details, "shares", share_list_to_json(&job->plan->shares));
    audit_record(&job->project, "start", details);
}

static int conclude(const struct start *start, struct error *error)
{
    struct job *job = start->job;
    vm_facts_replace(&job->facts, start->facts);
    audit_start(job);
    if (job->backend->image)
        boot_assets_collect(&job->task);
    if (start->layer == LAYER_CURRENT)
        return 0;
    if (!job->asked) {
        task_report(&job->task, TASK_NOTICE, "the VM has the packages of an earlier config: %s",
                    start->layer_error.message);
        return 0;
    }
    *error = start->layer_error;
    return error_hint(error, "the VM runs with the last packages that could be installed; fix the "
                             "cause, then run `yard restart`");
}

int start_vm(struct job *job, struct error *error)
{
    struct start start = {
        .job = job, .facts = vm_facts_new(job->plan), .turn = -1, .layer = LAYER_CURRENT};
    start.had_disk = !data_disk_is_new(&job->project);
    runtime_clear(&job->project);
    int result = take_steps(&start, error);
    job_drop_needs(job);
    if (result == 0) {
        result = conclude(&start, error);
    } else {
        job_quote_vm(job, error);
        audit_record(&job->project, "start-refused",
                     json_pack("{so}", "reason", json_printable(error->message)));
        undo(&start);
    }
    memory_close_at(&start.turn);
    boot_assets_free(&start.assets);
    routed_firewall_free(&start.firewall);
    vm_facts_release(start.facts);
    return result;
}

int start_vm_again(struct job *job, struct error *error)
{
    return stop_vm(job, error) < 0 ? -1 : start_vm(job, error);
}
