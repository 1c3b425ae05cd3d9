/*
 * Docker shows some settings as the client wrote them, and podman shows what it made of them.
 * So a create leaves a note, from which an inspect puts them back.
 */
#include "common/text.h"
#include "guest/engine/repairs/functions.h"

#define GIVEN_NOTE "yard.given"

/* Copies a member unless it is missing, null or empty. */
static void copy_if_set(json_t *to, const json_t *from, const char *name)
{
    json_t *value = json_object_get(from, name);
    if (json_object_size(value) || json_array_size(value) || json_string_length(value))
        json_object_set_new(to, name, json_deep_copy(value));
}

static json_t *given_endpoints(const json_t *body)
{
    json_t *given = json_object(), *endpoint;
    const char *network;
    json_object_foreach (json_at(body, "NetworkingConfig.EndpointsConfig"), network, endpoint) {
        json_t *kept = json_obtain_object(given, network);
        copy_if_set(kept, endpoint, "IPAMConfig");
        copy_if_set(kept, endpoint, "Links");
    }
    return given;
}

/* In the form that an inspect gives them. */
static json_t *given_tmpfs_mounts(const json_t *body)
{
    json_t *given = json_array(), *mount;
    size_t index;
    json_array_foreach (json_at(body, "HostConfig.Mounts"), index, mount)
        if (text_equal(json_text(mount, "Type"), "tmpfs"))
            json_array_append_new(given, json_pack("{ss ss ss ss sb ss}", "Type", "tmpfs", "Source",
                                                   "", "Destination", json_text(mount, "Target"),
                                                   "Mode", "", "RW", !json_flag(mount, "ReadOnly"),
                                                   "Propagation", ""));
    return given;
}

void container_inspect_note_given(struct transaction *transaction)
{
    const json_t *body = transaction->body;
    if (!json_is_object(body))
        return;
    json_auto_t *given = json_object();
    copy_if_set(json_obtain_object(given, "Config"), body, "Image");
    copy_if_set(json_at(given, "Config"), body, "StopSignal");
    json_t *host = json_obtain_object(given, "HostConfig");
    copy_if_set(host, json_at(body, "HostConfig"), "Tmpfs");
    copy_if_set(host, json_at(body, "HostConfig"), "DeviceCgroupRules");
    copy_if_set(host, json_at(body, "HostConfig"), "Isolation");
    copy_if_set(json_obtain_object(given, "LogConfig"), json_at(body, "HostConfig.LogConfig"),
                "Config");
    if (!text_equal(json_text(body, "HostConfig.NetworkMode"), "default"))
        copy_if_set(host, json_at(body, "HostConfig"), "NetworkMode");
    json_object_set_new(given, "Endpoints", given_endpoints(body));
    json_object_set_new(given, "Mounts", given_tmpfs_mounts(body));
    transaction_annotate(transaction, GIVEN_NOTE, given);
}

/* A container that has left a network and joined it again may have another address there. */
static bool has_moved(const json_t *shown, const json_t *given)
{
    const char *address = json_text(shown, "IPAddress");
    const char *fixed = json_text(given, "IPAMConfig.IPv4Address");
    return *address && *fixed && !text_equal(address, fixed);
}

static void show_endpoints(json_t *container, json_t *given_endpoints)
{
    const char *network;
    json_t *given;
    json_object_foreach (given_endpoints, network, given) {
        json_t *shown = json_object_get(json_at(container, "NetworkSettings.Networks"), network);
        if (!has_moved(shown, given))
            json_object_update(shown, given);
    }
}

void container_inspect_show_given(struct transaction *transaction)
{
    json_t *container = transaction->result;
    json_t *annotations = json_at(container, "HostConfig.Annotations");
    const char *note = json_string_value(json_object_get(annotations, GIVEN_NOTE));
    if (!note)
        return;
    json_auto_t *given = json_loads(note, 0, NULL);
    json_object_del(annotations, GIVEN_NOTE);
    json_object_update(json_at(container, "Config"), json_at(given, "Config"));
    json_object_update(json_at(container, "HostConfig"), json_at(given, "HostConfig"));
    json_object_update(json_at(container, "HostConfig.LogConfig"), json_at(given, "LogConfig"));
    json_array_extend(json_at(container, "Mounts"), json_at(given, "Mounts"));
    show_endpoints(container, json_at(given, "Endpoints"));
}

void container_inspect_empty_values(struct transaction *transaction)
{
    if (!transaction_succeeded(transaction))
        return;
    json_t *config = json_at(transaction->result, "Config");
    const size_t entrypoint_words = json_array_size(json_at(config, "Entrypoint"));
    if (entrypoint_words + json_array_size(json_at(config, "Cmd")) == 1)
        json_object_set_new(transaction->result, "Args", json_array());
    if (entrypoint_words == 0)
        json_object_set_new(config, "Entrypoint", json_null());
    json_t *log = json_at(transaction->result, "HostConfig.LogConfig");
    if (json_is_null(json_at(log, "Config")))
        json_object_set_new(log, "Config", json_object());
}
