/* Settings of a new container that podman would drop, or take to mean something else. */
#include <string.h>

#include "common/text.h"
#include "guest/engine/repairs/functions.h"

void container_settings_unset_variables(struct transaction *transaction)
{
    json_auto_t *set = json_array();
    json_auto_t *unset = json_array();
    json_t *entry;
    size_t index;
    json_array_foreach (json_at(transaction->body, "Env"), index, entry) {
        const char *text = json_string_value(entry);
        json_array_append(text && *text && !strchr(text, '=') ? unset : set, entry);
    }
    if (json_array_size(unset) == 0)
        return;
    json_array_extend(unset, json_at(transaction->body, "UnsetEnv"));
    json_object_set(transaction->body, "Env", set);
    json_object_set(transaction->body, "UnsetEnv", unset);
}

/* podman gives the address to one of the endpoints, so there has to be one. */
void container_settings_mac_address(struct transaction *transaction)
{
    json_t *body = transaction->body;
    if (!*json_text(body, "MacAddress") ||
        json_object_size(json_at(body, "NetworkingConfig.EndpointsConfig")))
        return;
    const char *mode = json_text(body, "HostConfig.NetworkMode");
    json_t *networking = json_obtain_object(body, "NetworkingConfig");
    json_obtain_object(json_obtain_object(networking, "EndpointsConfig"), *mode ? mode : "default");
}

void container_settings_runtime(struct transaction *transaction)
{
    /* crun does what runc does. "oci" is what an inspect says. */
    static const char *const same[] = {"", "crun", "oci", "runc", "io.containerd.runc.v2"};
    const char *runtime = json_text(transaction->body, "HostConfig.Runtime");
    for (size_t i = 0; i < COUNT_OF(same); i++)
        if (text_equal(runtime, same[i]))
            return;
    transaction_refuse(transaction, STATUS_BAD_REQUEST,
                       "yard: the engine has no runtime \"%s\"; it runs all containers with crun",
                       runtime);
}

void container_settings_volume_driver(struct transaction *transaction)
{
    const char *driver = json_text(transaction->body, "HostConfig.VolumeDriver");
    if (*driver && !text_equal(driver, "local"))
        transaction_refuse(transaction, STATUS_BAD_REQUEST,
                           "yard: the engine has no volume driver \"%s\", only \"local\"", driver);
}
