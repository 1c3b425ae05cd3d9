#include "daemon/boot/template.h"

#include <pthread.h>
#include <string.h>
#include <sys/statvfs.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "common/units.h"
#include "daemon/boot/builder_vm.h"
#include "daemon/host/diagnosis.h"
#include "daemon/job/guest_steps.h"
#include "provision/cache.h"

#define ROOM_NEEDED GIB

enum {
    FAILURE_LIMIT = 2
};

static pthread_mutex_t failures_lock = PTHREAD_MUTEX_INITIALIZER;
static struct text_list failures; /* a key for each time in a row that its template did not load */

static size_t count_failures(const char *key)
{
    size_t count = 0;
    pthread_mutex_lock(&failures_lock);
    for (size_t i = 0; i < failures.count; i++)
        count += text_equal(failures.items[i], key);
    pthread_mutex_unlock(&failures_lock);
    return count;
}

static void forget_failures(const char *key)
{
    struct text_list others = {0};
    for (size_t i = 0; i < failures.count; i++)
        if (!text_equal(failures.items[i], key))
            text_list_add(&others, failures.items[i]);
    text_list_free(&failures);
    failures = others;
}

void template_note_load(const char *folder, bool loaded)
{
    pthread_mutex_lock(&failures_lock);
    if (loaded)
        forget_failures(path_name(folder));
    else
        text_list_add(&failures, path_name(folder));
    pthread_mutex_unlock(&failures_lock);
    if (!loaded)
        cache_spoil(folder);
}

static int warm_and_save(struct builder_vm *builder, const char *draft, struct error *error)
{
    const struct job *job = &builder->job;
    task_report(&job->task, TASK_DETAIL, "running a first container");
    if (guest_steps_run_script(&job->guest, "warm-up", error) < 0)
        return -1;
    if (guest_call(&job->guest, "disk-close", NULL, NULL, error) < 0)
        return error_wrap(error, "cannot release the data disk");
    if (guest_call(&job->guest, "engine-park", NULL, NULL, error) < 0)
        return error_wrap(error, "cannot pause podman before it opens its storage");
    return builder_vm_save(builder, draft, error);
}

int template_check_room(const char *draft, struct error *error)
{
    struct statvfs room;
    if (statvfs(draft, &room) < 0 || room.f_bavail * room.f_frsize >= ROOM_NEEDED)
        return 0;
    return error_fail(
        error, "saving a booted VM needs %s in yard's cache, and only %s is free; make room there",
        units_size(ROOM_NEEDED).text, units_size(room.f_bavail * room.f_frsize).text);
}

int template_check_failures(const char *key, struct error *error)
{
    if (count_failures(key) < FAILURE_LIMIT)
        return 0;
    return error_fail(error, "a saved VM failed to resume twice in a row on this host; to have "
                             "yard try again, run `yard daemon stop`");
}

static int build(void *context, const char *draft, const struct task *task, struct error *error)
{
    struct builder_vm_order *order = context;
    if (template_check_room(draft, error) < 0)
        return -1;
    if (diagnosis_check(order->job->plan, task, error) < 0)
        return -1;
    task_report(task, TASK_STEP,
                "Booting a template VM and saving it, so that later starts are quick");
    order->draft = draft;
    return builder_vm_run(order, error);
}

/* It is SYSTEM-CPUS-MEMORY, so the templates of one system differ only after the first dash. */
char *template_key(const struct plan *plan, const struct boot_assets *assets, struct error *error)
{
    struct digest digest;
    if (boot_assets_digest(assets, &digest, error) < 0)
        return NULL;
    digest_add_text(&digest, assets->initrd);
    digest_add_text(&digest, assets->host.fingerprint);
    return text_format("%s-%u-%ju", digest_finish(&digest, 16).text, plan->cpus,
                       (uintmax_t)(plan->memory / MIB));
}

struct other_size {
    const char *prefix, *key;
};

/* An entry's lock outlasts it, so this also finds a size that has been cleared away. */
static int is_other_size(void *context, const char *folder, const char *name)
{
    (void)folder;
    const struct other_size *search = context;
    AUTO_FREE char *key = text_slice(name, strcspn(name, "."));
    return text_starts(key, search->prefix) && !text_equal(key, search->key);
}

bool template_lacks_only_size(const char *key, const struct task *task)
{
    if (count_failures(key) >= FAILURE_LIMIT)
        return false;
    AUTO_FREE char *found = cache_find(task, "templates", key);
    AUTO_FREE char *folder = cache_folder(task, "templates", NULL);
    AUTO_FREE char *prefix = text_slice(key, strcspn(key, "-") + 1);
    return !found && file_each(folder, is_other_size, &(struct other_size){prefix, key}) > 0;
}

char *template_obtain(const struct job *job, const struct boot_assets *assets, const char *key,
                      struct error *error)
{
    if (template_check_failures(key, error) < 0)
        return NULL;
    /* Every project gets the template, so its builder gets no network. */
    struct builder_vm_order order = {.job = job, .assets = assets, .work = warm_and_save};
    const struct cache_recipe recipe = {
        .kind = "templates",
        .key = key,
        .waiting = "Waiting for the template, which another start is making",
        .build = build,
        .context = &order};
    return cache_obtain(&recipe, &job->task, error);
}
