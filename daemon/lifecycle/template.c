#include "daemon/lifecycle/template.h"

#include <pthread.h>
#include <sys/statvfs.h>

#include "common/os/path.h"
#include "common/text.h"
#include "common/units.h"
#include "daemon/host/diagnosis.h"
#include "daemon/lifecycle/builder_vm.h"
#include "daemon/lifecycle/setup.h"
#include "provision/cache.h"

#define ROOM_NEEDED GIB

enum {
    FAILURE_LIMIT = 2
};

static pthread_mutex_t failures_lock = PTHREAD_MUTEX_INITIALIZER;
static json_t *failures; /* by key, in a row */

/* Gives the count after the change: 1 adds one, -1 clears it and 0 only looks. */
static uint64_t count_failures(const char *key, int change)
{
    pthread_mutex_lock(&failures_lock);
    if (!failures)
        failures = json_object();
    const uint64_t count = change < 0 ? 0 : json_count(failures, key) + (uint64_t)change;
    json_object_set_new(failures, key, json_integer((json_int_t)count));
    pthread_mutex_unlock(&failures_lock);
    return count;
}

void template_judge(const char *folder, bool loaded)
{
    count_failures(path_name(folder), loaded ? -1 : 1);
    if (!loaded)
        cache_spoil(folder);
}

struct order {
    const struct job *job;
    const struct boot_assets *assets;
};

static int warm_and_save(struct builder_vm *builder, const char *draft, struct error *error)
{
    const struct guest *guest = &builder->guest;
    task_report(guest->task, TASK_DETAIL, "running a first container");
    if (setup_run(guest, "warm-up", error) < 0)
        return -1;
    if (guest_call(guest, "disk-close", NULL, NULL, error) < 0)
        return error_wrap(error, "cannot release the data disk");
    if (guest_call(guest, "engine-park", NULL, NULL, error) < 0)
        return error_wrap(error, "cannot hold podman before its storage");
    /* The agent gets a moment to see the hang-up, so that clones begin by waiting for a greeting.
     */
    guest_disconnect(guest);
    if (task_sleep(guest->task, 300, error) < 0)
        return -1;
    task_report(guest->task, TASK_DETAIL, "saving");
    return builder->job->backend->save(&builder->machine, draft, guest->task, error);
}

static int build(void *context, const char *draft, const struct task *task, struct error *error)
{
    const struct order *order = context;
    struct statvfs room;
    if (statvfs(draft, &room) == 0 && room.f_bavail * room.f_frsize < ROOM_NEEDED)
        return error_fail(error, "a template needs %s in the cache, and %s is free",
                          units_size(ROOM_NEEDED).text,
                          units_size(room.f_bavail * room.f_frsize).text);
    if (diagnosis_check(order->job->plan, task, error) < 0)
        return -1;
    task_report(task, TASK_STEP,
                "Booting a template, from which later starts are quick (once for each VM size)");
    return builder_vm_run(order->job, order->assets, NULL, draft, warm_and_save, error);
}

char *template_obtain(const struct job *job, const struct boot_assets *assets, struct error *error)
{
    struct digest digest;
    if (boot_assets_digest(assets, &digest, error) < 0)
        return NULL;
    AUTO_FREE char *shape = text_format("%ju %ju", (uintmax_t)json_count(job->plan, "cpus"),
                                        (uintmax_t)json_count(job->plan, "memory"));
    digest_add_text(&digest, shape);
    digest_add_text(&digest, assets->initrd);
    digest_add_text(&digest, assets->host.fingerprint);
    const struct digest_text key = digest_finish(&digest, 16);
    if (count_failures(key.text, 0) >= FAILURE_LIMIT) {
        error_fail(
            error,
            "two templates in a row did not load here; after `yard daemon stop`, yard tries again");
        return NULL;
    }
    struct order order = {job, assets};
    const struct cache_recipe recipe = {"templates", key.text,
                                        "Waiting for the template, which another start is making",
                                        build, &order};
    return cache_obtain(&recipe, &job->task, error);
}
