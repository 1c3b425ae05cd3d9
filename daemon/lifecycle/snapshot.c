#include "daemon/lifecycle/snapshot.h"

#include "backends/calls.h"
#include "common/text.h"
#include "daemon/job/frozen_disk.h"
#include "daemon/lifecycle/start.h"
#include "daemon/lifecycle/stop.h"
#include "store/audit.h"
#include "store/data_disk.h"
#include "store/snapshots.h"

/* Each file in a chain slows reads, and libvirt follows no more than 200. */
enum {
    SNAPSHOT_LIMIT = 64,
    CHAIN_LIMIT = 128
};

enum {
    FREEZE_MS = 60000,
    SETTLE_MS = 10000,
};

static int check_can_save(const struct job *job, const char *top, struct error *error)
{
    json_auto_t *existing = snapshots_list(&job->project);
    for (size_t i = 0; i < json_array_size(existing); i++) {
        if (text_equal(json_text(json_array_get(existing, i), "name"), job->subject)) {
            error_set(error, ERROR_USAGE, "there is a snapshot \"%s\" already", job->subject);
            return error_hint(error, "choose another name, or run `yard snapshot rm` first");
        }
    }
    if (!data_disk_size(&job->project))
        return error_fail(error, "the project has no data yet; run `yard up` first");
    if (json_array_size(existing) >= SNAPSHOT_LIMIT)
        return error_fail(
            error,
            "a project can have %d snapshots; remove one first, with `yard snapshot rm NAME`",
            SNAPSHOT_LIMIT);
    if (data_disk_depth(top) >= CHAIN_LIMIT)
        return error_fail(error, "the data disk still holds too many removed snapshots; run `yard "
                                 "restart`, which clears them, and save again");
    return 0;
}

static int refuse_unfrozen(struct error *error)
{
    error->code = ERROR_FAILED;
    error_prefix(error, "the snapshot was not saved, because the data disk could not be quiesced");
    return error_hint(error, "try again, or run `yard down` first and save the stopped VM");
}

/*
 * podman tells a client that a container has ended before it stores that, and a restore would run
 * such a container again. A list waits until it is stored. A broken podman does not stop a save.
 */
static void settle_containers(const struct job *job)
{
    const struct guest guest = {job->guest.agent, &job->task, SETTLE_MS};
    struct error ignored;
    guest_engine(&guest, "GET", "/v4.0.0/libpod/containers/json", NULL, NULL, &ignored);
}

/* The disk is thawed whatever happens, since all that writes in the guest waits until then. */
static int switch_running_vm(struct job *job, struct error *error)
{
    job_need(job, PART_HYPERVISOR);
    settle_containers(job);
    /* If a wait were given up, the thaw might overtake the freeze, or undo that of a stop. */
    const struct task steady = task_uncancellable(&job->task);
    const struct guest guest = {job->guest.agent, &steady, FREEZE_MS};
    struct frozen_disk frozen;
    if (frozen_disk_begin(&guest, &frozen, error) < 0)
        return refuse_unfrozen(error);
    AUTO_FREE char *overlay = data_disk_path(&job->project);
    if (backend_switch_disk(job->backend, &job->address.vm, overlay, &job->task, error) < 0) {
        struct error later;
        frozen_disk_end(&guest, &frozen, &later);
        return -1;
    }
    return frozen_disk_end(&guest, &frozen, error) < 0 ? refuse_unfrozen(error) : 0;
}

/*
 * The new file becomes current before the VM writes to it. If that switch never happens, the file
 * stays empty and shows all that is written below it, and the snapshot has not been named.
 */
int snapshot_save(struct job *job, struct error *error)
{
    AUTO_FREE char *top = data_disk_path(&job->project);
    if (snapshots_check_name(job->subject, error) < 0 || check_can_save(job, top, error) < 0)
        return -1;
    if (data_disk_stack(&job->project, top, &job->task, error) < 0)
        return -1;
    if (job->facts && switch_running_vm(job, error) < 0)
        return -1;
    return snapshots_add(&job->project, job->subject, top, error);
}

int snapshot_restore(struct job *job, struct error *error)
{
    const bool was_running = job->facts != NULL;
    AUTO_FREE char *disk = snapshots_find(&job->project, job->subject, error);
    if (!disk)
        return -1;
    if (was_running && stop_vm(job, error) < 0)
        return -1;
    if (data_disk_stack(&job->project, disk, &job->task, error) < 0)
        return -1;
    audit_record(&job->project, "restore", json_pack("{ss}", "snapshot", job->subject));
    snapshots_tidy(&job->project, true, &job->task);
    job->restored = true;
    return was_running ? start_vm(job, error) : 0;
}

int snapshot_remove(struct job *job, struct error *error)
{
    if (snapshots_remove(&job->project, job->subject, error) < 0)
        return -1;
    snapshots_tidy(&job->project, !job->facts, &job->task);
    return 0;
}
