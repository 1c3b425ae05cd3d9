/* The jobs that save, restore and remove snapshots. */
#include "common/text.h"
#include "daemon/lifecycle/job.h"
#include "daemon/lifecycle/setup.h"
#include "store/audit.h"
#include "store/data_disk.h"
#include "store/snapshots.h"

/* Each file in a chain slows reads, and libvirt follows no more than 200. */
enum {
    SNAPSHOT_LIMIT = 64,
    CHAIN_LIMIT = 128
};

static int check_room(const struct job *job, const char *top, struct error *error)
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
        return error_fail(error, "a project can have %d snapshots; remove one first",
                          SNAPSHOT_LIMIT);
    if (data_disk_depth(top) >= CHAIN_LIMIT)
        return error_fail(error,
                          "too many removed snapshots wait to be folded away; run `yard restart`");
    return 0;
}

/*
 * The new file becomes current before the machine writes to it. If that switch never happens, the
 * file stays empty and shows all that is written below it, and the snapshot has not been named.
 */
int job_snapshot_save(struct job *job, struct error *error)
{
    AUTO_FREE char *top = data_disk_path(&job->project);
    AUTO_CLOSE int hypervisor = job->backend->watch(job->machine_folder, MACHINE_HYPERVISOR);
    const struct task steady = setup_steady_task(hypervisor);
    const struct guest guest = {job->guest.agent, &steady, GUEST_CALL_MS};
    job->running = job->facts != NULL;
    if (snapshots_check_name(job->subject, error) < 0 || check_room(job, top, error) < 0 ||
        data_disk_stack(&job->project, top, &job->task, error) < 0)
        return -1;
    if (job->running) {
        AUTO_FREE char *overlay = data_disk_path(&job->project);
        struct error thaw_error;
        const bool switched =
            guest_call(&guest, "disk-freeze", json_pack("{sb}", "frozen", true), NULL, error) ==
                0 &&
            job->backend->switch_disk(job->machine_folder, overlay, &job->task, error) == 0;
        if (guest_call(&guest, "disk-freeze", NULL, NULL, switched ? error : &thaw_error) < 0 ||
            !switched)
            return -1;
    }
    return snapshots_add(&job->project, job->subject, top, error);
}

int job_snapshot_restore(struct job *job, struct error *error)
{
    const bool was_running = job->facts != NULL;
    AUTO_FREE char *disk = snapshots_find(&job->project, job->subject, error);
    job->running = was_running;
    if (!disk || (was_running && job_stop(job, error) < 0) ||
        data_disk_stack(&job->project, disk, &job->task, error) < 0)
        return -1;
    audit_record(&job->project, "restore", json_pack("{ss}", "snapshot", job->subject));
    snapshots_tidy(&job->project, true, &job->task);
    return was_running ? job_start(job, error) : 0;
}

int job_snapshot_remove(struct job *job, struct error *error)
{
    job->running = job->facts != NULL;
    if (snapshots_remove(&job->project, job->subject, error) < 0)
        return -1;
    snapshots_tidy(&job->project, !job->running, &job->task);
    return 0;
}
