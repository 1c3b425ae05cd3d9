#include "daemon/boot/layer.h"

#include <string.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "daemon/boot/builder_vm.h"
#include "daemon/channel/guest_command.h"
#include "daemon/host/diagnosis.h"
#include "daemon/job/guest_steps.h"
#include "provision/cache.h"
#include "store/repairable.h"

/* {image, good, failed}: keys of the last layer that was built, and of one that could not be. */
#define MEMO_FILE "layer.json"

enum {
    MEMO_VERSION = 1
};

static int install_packages(const struct guest *guest, const struct text_list *packages,
                            struct error *error)
{
    if (!packages->count)
        return 0;
    AUTO_TEXT_LIST struct text_list arguments = {0};
    text_list_add(&arguments, GUEST_SCRIPTS "/install-packages");
    text_list_add_all(&arguments, packages);
    const struct guest_command command = {.arguments = (const char *const *)arguments.items,
                                          .as_root = true};
    if (guest_run(guest, &command, error) < 0)
        return error_wrap(error, "cannot install the packages");
    return 0;
}

static int install(struct builder_vm *builder, const char *draft, struct error *error)
{
    (void)draft;
    const struct job *job = &builder->job;
    const struct guest *guest = &job->guest;
    json_t *files = json_array();
    guest_steps_add_certificates(files, builder->assets->image, &job->task);
    if (guest_call(guest, "files", json_pack("{so}", "files", files), NULL, error) < 0)
        return -1;
    AUTO_LATCH struct latch *firewall = job_load_firewall(job);
    if (latch_wait(firewall, &job->task, error) < 0)
        return -1;
    if (vm_connections_await_egress(job->connections, &job->task, error) < 0)
        return -1;
    if (install_packages(guest, &job->plan->packages, error) < 0)
        return -1;
    if (guest_steps_provision(guest, job->plan, PROVISION_IMAGE, NULL, error) < 0)
        return -1;
    /* Also if there is none, since a change of the policy could bring one before the freeze. */
    if (guest_call(guest, CHANNEL_AUTHORITY, json_pack("{sb}", "final", true), NULL, error) < 0)
        return -1;
    json_t *freeze = json_pack("{sb sb}", "frozen", true, "system", true);
    return guest_call(guest, "disk-freeze", freeze, NULL, error);
}

/* The host and port of the image's Debian mirror. Caller frees. */
static char *mirror_rule(const struct boot_assets *assets)
{
    AUTO_FREE char *path = path_join(assets->image, "mirror");
    AUTO_FREE char *url = file_text(path);
    const char *scheme_end = strstr(url, "://");
    const char *host = scheme_end ? scheme_end + strlen("://") : url;
    return text_slice(host, strcspn(host, "/"));
}

static int build(void *context, const char *draft, const struct task *task, struct error *error)
{
    const struct builder_vm_order *wanted = context;
    if (diagnosis_check(wanted->job->plan, task, error) < 0)
        return -1;
    /* It gets the network of the VM that it is for, and the image's mirror whatever the mode. */
    AUTO_FREE char *mirror = mirror_rule(wanted->assets);
    struct builder_vm_order order = *wanted;
    order.draft = draft;
    order.scope = *wanted->job->scope;
    order.scope.ssh_agent = false;
    order.scope.secrets = false;
    order.scope.extra_rule = mirror;
    task_report(task, TASK_STEP,
                "Installing the project's packages and running its image scripts, for later starts "
                "to reuse");
    return builder_vm_run(&order, error);
}

/* Gives false if the plan needs no layer. */
static bool add_inputs(const struct plan *plan, struct digest *digest)
{
    bool needed = plan->packages.count > 0;
    for (size_t i = 0; i < plan->packages.count; i++)
        digest_add_text(digest, plan->packages.items[i]);
    for (size_t i = 0; i < plan->provision.count; i++) {
        if (plan->provision.items[i].mode != PROVISION_IMAGE)
            continue;
        /* A script may fetch what only this project can reach, so its layer is not shared. */
        digest_add_text(digest, plan->project.id);
        digest_add_text(digest, plan->provision.items[i].script);
        needed = true;
    }
    return needed;
}

static char *obtain(const struct job *job, const struct boot_assets *assets, const char *key,
                    struct error *error)
{
    struct builder_vm_order order = {.job = job, .assets = assets, .work = install};
    const struct cache_recipe recipe = {
        .kind = "layers",
        .key = key,
        .waiting = "Waiting for another start, which is installing the same packages",
        .build = build,
        .context = &order};
    return cache_obtain(&recipe, &job->task, error);
}

enum layer_outcome layer_apply(const struct job *job, struct boot_assets *assets,
                               struct error *error)
{
    AUTO_FREE char *memo_path = project_file(&job->project, MEMO_FILE);
    json_auto_t *memo = NULL;
    if (repairable_read(memo_path, MEMO_VERSION, &memo, error) < 0)
        return LAYER_FAILED;
    struct digest digest;
    if (boot_assets_digest(assets, &digest, error) < 0)
        return LAYER_FAILED;
    struct digest base_digest = digest;
    const struct digest_text base = digest_finish(&base_digest, 16);
    if (!add_inputs(job->plan, &digest)) {
        unlink(memo_path);
        return LAYER_CURRENT;
    }
    const struct digest_text key = digest_finish(&digest, 16);
    const bool same_image = text_equal(json_text(memo, "image"), base.text);
    const char *good = same_image ? json_text(memo, "good") : "";
    AUTO_FREE char *old = *good ? cache_find(&job->task, "layers", good) : NULL;

    AUTO_FREE char *built = NULL;
    if (old && !job->asked && text_equal(json_text(memo, "failed"), key.text))
        error_fail(error, "the project's packages or image scripts failed last time; run `yard "
                          "restart` to try again");
    else
        built = obtain(job, assets, key.text, error);
    if (!built && (!old || error->code == ERROR_CANCELLED))
        return LAYER_FAILED;

    json_auto_t *updated =
        json_pack("{ss ss ss si}", "image", base.text, "good", built ? key.text : good, "failed",
                  built ? "" : key.text, "version", MEMO_VERSION);
    struct error ignored;
    if (!json_equal(updated, memo))
        json_write_stored(memo_path, MEMO_VERSION, updated, &ignored);
    AUTO_FREE char *disk = boot_assets_system_disk(built ? built : old);
    boot_assets_stack(assets, disk);
    return built ? LAYER_CURRENT : LAYER_OUTDATED;
}
