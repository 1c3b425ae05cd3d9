/*
 * podman turns each of a create's "Mounts" into the text of a --mount flag, and leaves most options
 * out. It copies the field "Consistency" into that text as it is, and otherwise ignores it. So
 * options that are added to that field reach the flag's parser, which knows them.
 */
#include <string.h>

#include "common/buffer.h"
#include "common/text.h"
#include "guest/engine/repairs/functions.h"

enum {
    TMPFS_DEFAULT_MODE = 01777
};

/* The flag is a line of CSV, so a quoted option may hold commas. */
static void add_option(json_t *mount, const char *name, const char *value)
{
    const char *so_far = json_text(mount, "Consistency");
    AUTO_BUFFER struct buffer text = {0};
    buffer_printf(&text, "%s,\"%s%s", *so_far ? so_far : "default", name, *value ? "=" : "");
    for (const char *at = value; *at; at++) {
        if (*at == '"')
            buffer_add(&text, at, 1);
        buffer_add(&text, at, 1);
    }
    json_object_set_new(mount, "Consistency", json_sprintf("%s\"", buffer_text(&text)));
}

static void append_to(json_t *host, const char *list, json_t *item)
{
    if (!json_is_array(json_at(host, list)))
        json_object_set_new(host, list, json_array());
    json_array_append_new(json_at(host, list), item);
}

static bool has_type(const json_t *mount, const char *type)
{
    return text_equal(json_text(mount, "Type"), type);
}

void mounts_mend_binds(struct transaction *transaction)
{
    json_t *mount;
    size_t index;
    json_array_foreach (json_at(transaction->body, "HostConfig.Mounts"), index, mount) {
        if (!has_type(mount, "bind"))
            continue;
        /* podman makes only those missing sources that it sees in their own field. */
        if (!json_flag(mount, "BindOptions.CreateMountpoint") && *json_text(mount, "Source")) {
            add_option(mount, "source", json_text(mount, "Source"));
            json_object_del(mount, "Source");
        }
        if (json_flag(mount, "BindOptions.NonRecursive"))
            continue;
        if (*json_text(mount, "BindOptions.Propagation"))
            add_option(mount, "bind-propagation", json_text(mount, "BindOptions.Propagation"));
        json_object_del(mount, "BindOptions");
    }
}

/* As with Docker, a volume that is there already stays as it is. */
static void make_volume(struct transaction *transaction, const json_t *mount)
{
    const char *name = json_text(mount, "Source");
    json_t *labels = json_at(mount, "VolumeOptions.Labels");
    json_t *options = json_at(mount, "VolumeOptions.DriverConfig.Options");
    const char *driver = json_text(mount, "VolumeOptions.DriverConfig.Name");
    if (!json_object_size(labels) && !json_object_size(options) && !*driver)
        return;
    if (!*name) {
        if (json_object_size(options))
            transaction_refuse(transaction, STATUS_BAD_REQUEST,
                               "yard: the volume at %s has driver options, so it needs a name",
                               json_text(mount, "Target"));
        else
            text_list_add_once(&transaction->warnings,
                               "yard: a volume with no name gets no labels and no driver");
        return;
    }
    json_auto_t *body = json_pack("{ss ss sO* sO*}", "Name", name, "Driver", driver, "Labels",
                                  labels, "DriverOpts", options);
    json_auto_t *result = NULL;
    const unsigned status =
        transaction_ask(transaction, "POST", body, &result, DOCKER_API "/volumes/create");
    if (status != STATUS_CREATED && status != STATUS_OK)
        transaction_refuse(transaction, STATUS_BAD_REQUEST, "yard: cannot make the volume %s: %s",
                           name, json_text(result, "message"));
}

/* Gives true if the mount has moved to "Binds", the only list in which podman knows "nocopy". */
static bool mend_volume(struct transaction *transaction, json_t *mount)
{
    make_volume(transaction, mount);
    const char *subpath = json_text(mount, "VolumeOptions.Subpath");
    if (*subpath) {
        /* A volume that has the subpath is not empty, so nothing is copied into it. */
        add_option(mount, "subpath", subpath);
        return false;
    }
    if (!json_flag(mount, "VolumeOptions.NoCopy"))
        return false;
    if (!*json_text(mount, "Source")) {
        text_list_add_once(&transaction->warnings, "yard: nocopy needs a volume with a name");
        return false;
    }
    append_to(json_at(transaction->body, "HostConfig"), "Binds",
              json_sprintf("%s:%s:nocopy%s", json_text(mount, "Source"), json_text(mount, "Target"),
                           json_flag(mount, "ReadOnly") ? ",ro" : ""));
    return true;
}

void mounts_mend_volumes(struct transaction *transaction)
{
    json_t *mounts = json_at(transaction->body, "HostConfig.Mounts");
    for (size_t i = json_array_size(mounts); i > 0 && !transaction->status; i--) {
        json_t *mount = json_array_get(mounts, i - 1);
        if (has_type(mount, "volume") && mend_volume(transaction, mount))
            json_array_remove(mounts, i - 1);
    }
}

static void mend_tmpfs_mount(json_t *mount)
{
    json_t *options = json_at(mount, "TmpfsOptions");
    if (json_is_object(options) && !json_count(options, "Mode"))
        json_object_set_new(options, "Mode", json_integer(TMPFS_DEFAULT_MODE));
    bool executable = false;
    json_t *option;
    size_t index;
    json_array_foreach (json_at(options, "Options"), index, option)
        executable |= json_has_text(option, "exec");
    add_option(mount, "notmpcopyup", "");
    add_option(mount, executable ? "exec" : "noexec", "");
}

/* Docker's defaults are added to those that the user has not overruled. */
static void split_tmpfs_options(const char *text, struct text_list *options)
{
    AUTO_FREE char *copy = text_copy(text);
    char *rest = NULL;
    for (char *word = strtok_r(copy, ",", &rest); word; word = strtok_r(NULL, ",", &rest))
        if (!text_equal(word, "defaults"))
            text_list_add(options, word);
    if (!text_list_has(options, "exec"))
        text_list_add_once(options, "noexec");
    if (!text_list_has(options, "tmpcopyup"))
        text_list_add_once(options, "notmpcopyup");
}

static bool names_an_owner(const char *option)
{
    return text_starts(option, "uid=") || text_starts(option, "gid=");
}

/* podman refuses an owner, but gives the kernel all that follows the mode in one option. */
static json_t *owned_tmpfs(const char *target, const struct text_list *options)
{
    json_t *mount = json_pack("{ss ss}", "Type", "tmpfs", "Target", target);
    const char *mode = "1777";
    AUTO_BUFFER struct buffer for_kernel = {0};
    for (size_t i = 0; i < options->count; i++) {
        const char *option = options->items[i];
        if (text_starts(option, "mode="))
            mode = option + strlen("mode=");
        else if (strchr(option, '='))
            buffer_printf(&for_kernel, ",%s", option);
        else if (!text_ends(option, "atime"))
            add_option(mount, option, "");
    }
    AUTO_FREE char *value = text_format("%s%s", mode, buffer_text(&for_kernel));
    add_option(mount, "tmpfs-mode", value);
    return mount;
}

void mounts_mend_tmpfs(struct transaction *transaction)
{
    json_t *host = json_at(transaction->body, "HostConfig"), *item;
    size_t index;
    json_array_foreach (json_at(host, "Mounts"), index, item)
        if (has_type(item, "tmpfs"))
            mend_tmpfs_mount(item);

    json_t *all = json_at(host, "Tmpfs");
    const char *target;
    void *next;
    json_object_foreach_safe(all, next, target, item)
    {
        AUTO_TEXT_LIST struct text_list options = {0};
        split_tmpfs_options(json_is_string(item) ? json_string_value(item) : "", &options);
        bool owned = false;
        AUTO_BUFFER struct buffer joined = {0};
        for (size_t i = 0; i < options.count; i++) {
            owned |= names_an_owner(options.items[i]);
            buffer_printf(&joined, "%s%s", i ? "," : "", options.items[i]);
        }
        if (owned) {
            append_to(host, "Mounts", owned_tmpfs(target, &options));
            json_object_del(all, target);
        } else {
            json_object_set_new(all, target, json_string(buffer_text(&joined)));
        }
    }
}
