#include "daemon/lifecycle/layer.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/text.h"
#include "daemon/host/diagnosis.h"
#include "daemon/lifecycle/builder_vm.h"
#include "daemon/lifecycle/setup.h"
#include "provision/cache.h"

/* {image, good, failed}: keys of the last layer that was built, and of one that could not be. */
#define MEMO_FILE "layer.json"

enum {
    MEMO_VERSION = 1
};

struct order {
    const struct job *job;
    const struct boot_assets *assets;
};

static int install_packages(const struct guest *guest, const json_t *packages, struct error *error)
{
    const size_t count = json_array_size(packages);
    AUTO_FREE const char **arguments = memory_new((count + 2) * sizeof(char *));
    arguments[0] = GUEST_SCRIPTS "/install-packages";
    for (size_t i = 0; i < count; i++)
        arguments[i + 1] = json_text_item(packages, i);
    if (count && guest_run(guest, &(struct guest_command){.arguments = arguments, .as_root = true},
                           error) < 0)
        return error_wrap(error, "cannot install the packages");
    return 0;
}

static int install(struct builder_vm *builder, const char *draft, struct error *error)
{
    (void)draft;
    const struct guest *guest = &builder->guest;
    const json_t *plan = builder->job->plan;
    json_t *files = json_array();
    setup_add_certificates(files, builder->assets->image, guest->task);
    if (guest_call(guest, "files", json_pack("{so}", "files", files), NULL, error) < 0 ||
        setup_firewall(guest, builder->ruleset, &builder->ruleset_mark, NULL, error) < 0 ||
        install_packages(guest, json_at(plan, "packages"), error) < 0 ||
        setup_provision(guest, plan, PROGRAM_ARGUMENTS("image"), NULL, error) < 0)
        return -1;
    return guest_call(guest, "disk-freeze", json_pack("{sb sb}", "frozen", true, "system", true),
                      NULL, error);
}

/* The project's own network, and the image's mirror whatever the mode. */
static json_t *network_plan(const struct order *order)
{
    AUTO_FREE char *path = path_join(order->assets->image, "mirror");
    AUTO_FREE char *url = file_text(path);
    const char *host = strstr(url, "://") ? strstr(url, "://") + strlen("://") : url;
    json_t *network = json_deep_copy(json_at(order->job->plan, "network"));
    if (text_equal(json_text(network, "mode"), "none")) {
        json_decref(network);
        network = json_pack("{ss s[]}", "mode", "allowlist", "rules");
    }
    json_array_append_new(json_at(network, "rules"), json_stringn(host, strcspn(host, "/")));
    return json_pack("{so}", "network", network);
}

static int build(void *context, const char *draft, const struct task *task, struct error *error)
{
    const struct order *order = context;
    json_auto_t *plan = network_plan(order);
    if (diagnosis_check(order->job->plan, task, error) < 0)
        return -1;
    task_report(task, TASK_STEP, "Building a layer with the project's packages and image scripts");
    return builder_vm_run(order->job, order->assets, plan, draft, install, error);
}

/* Gives false if the plan needs no layer. */
static bool add_inputs(const struct job *job, struct digest *digest)
{
    const json_t *packages = json_at(job->plan, "packages");
    bool needed = json_array_size(packages) > 0;
    size_t index;
    json_t *entry;
    for (index = 0; index < json_array_size(packages); index++)
        digest_add_text(digest, json_text_item(packages, index));
    json_array_foreach (json_at(job->plan, "provision"), index, entry) {
        if (!text_equal(json_text(entry, "mode"), "image"))
            continue;
        /* A script may fetch what only this project's network reaches, so its layer is not shared.
         */
        digest_add_text(digest, json_text(job->plan, "project.id"));
        digest_add_text(digest, json_text(entry, "script"));
        needed = true;
    }
    return needed;
}

int layer_apply(const struct job *job, struct boot_assets *assets, struct error *error)
{
    struct digest digest;
    if (boot_assets_digest(assets, &digest, error) < 0)
        return -1;
    struct digest base_digest = digest;
    const struct digest_text base = digest_finish(&base_digest, 16);
    AUTO_FREE char *memo_path = project_file(&job->project, MEMO_FILE);
    if (!add_inputs(job, &digest)) {
        unlink(memo_path);
        return 0;
    }
    const struct digest_text key = digest_finish(&digest, 16);
    struct error ignored;
    json_auto_t *memo = NULL;
    json_read_stored(memo_path, MEMO_VERSION, &memo, &ignored);
    const char *good =
        text_equal(json_text(memo, "image"), base.text) ? json_text(memo, "good") : "";
    AUTO_FREE char *old = *good ? cache_find(&job->task, "layers", good) : NULL;

    struct order order = {job, assets};
    const struct cache_recipe recipe = {"layers", key.text,
                                        "Waiting for the layer, which another start is building",
                                        build, &order};
    AUTO_FREE char *built = NULL;
    if (old && !job->asked && text_equal(json_text(memo, "failed"), key.text))
        error_fail(error, "the layer could not be built last time, and `yard restart` tries again");
    else
        built = cache_obtain(&recipe, &job->task, error);
    if (!built && (!old || error->code == ERROR_CANCELLED))
        return -1;

    json_auto_t *updated =
        json_pack("{ss ss ss si}", "image", base.text, "good", built ? key.text : good, "failed",
                  built ? "" : key.text, "version", MEMO_VERSION);
    if (!json_equal(updated, memo))
        json_write_stored(memo_path, MEMO_VERSION, updated, &ignored);
    AUTO_FREE char *disk = path_join(built ? built : old, "system.qcow2");
    boot_assets_stack(assets, disk);
    return built ? 0 : 1;
}
