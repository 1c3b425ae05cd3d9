/* podman gives a read-only container a writable tmpfs on three folders that have no mounts. */
#include <string.h>

#include "common/os/path.h"
#include "common/text.h"
#include "guest/engine/repairs/functions.h"

static void add_target(struct text_list *targets, const char *path)
{
    AUTO_FREE char *plain = path_absolute("/", path);
    text_list_add(targets, plain);
}

static void add_keys(struct text_list *targets, json_t *object)
{
    const char *path;
    json_t *unused;
    json_object_foreach (object, path, unused)
        add_target(targets, path);
}

static void list_targets(const struct transaction *transaction, struct text_list *targets)
{
    const json_t *host = json_at(transaction->body, "HostConfig");
    json_t *item;
    size_t index;
    json_array_foreach (json_at(host, "Mounts"), index, item)
        add_target(targets, json_text(item, "Target"));
    for (size_t i = 0; i < json_array_size(json_at(host, "Binds")); i++) {
        const char *bind = json_text_item(json_at(host, "Binds"), i);
        const char *start = strchr(bind, ':') ? strchr(bind, ':') + 1 : bind;
        AUTO_FREE char *path = text_slice(start, strcspn(start, ":"));
        add_target(targets, path);
    }
    add_keys(targets, json_at(host, "Tmpfs"));
    add_keys(targets, json_at(transaction->body, "Volumes"));

    AUTO_FREE char *name = engine_url_encode(json_text(transaction->body, "Image"));
    json_auto_t *image = NULL;
    transaction_ask(transaction, "GET", NULL, &image, DOCKER_API "/images/%s/json", name);
    add_keys(targets, json_at(image, "Config.Volumes"));
}

void read_only_cover_folders(struct transaction *transaction)
{
    static const char *const folders[] = {"/run", "/tmp", "/var/tmp"};
    json_t *host = json_at(transaction->body, "HostConfig");
    /* Another container's volumes may lie on any of them. */
    if (!json_flag(host, "ReadonlyRootfs") || json_array_size(json_at(host, "VolumesFrom")))
        return;
    AUTO_TEXT_LIST struct text_list targets = {0};
    list_targets(transaction, &targets);
    /* Images link /var/run to /run, so a mount on one is a mount on the other. */
    if (text_list_has(&targets, "/var/run"))
        text_list_add(&targets, "/run");
    if (text_list_has(&targets, "/var"))
        text_list_add(&targets, "/var/tmp");
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (!text_list_has(&targets, folders[i]))
            json_object_set_new(json_obtain_object(host, "Tmpfs"), folders[i],
                                json_string("ro,exec,tmpcopyup"));
}
