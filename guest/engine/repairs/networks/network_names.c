/* Docker's default network is "bridge", and it counts "host" and "none" as networks. */
#include "common/text.h"
#include "guest/engine/repairs/functions.h"
#include "guest/engine/repairs/query.h"

#define DOCKER_DEFAULT "bridge"

static void rename_member(json_t *object, const char *from, const char *to)
{
    json_t *value = json_object_get(object, from);
    if (!value)
        return;
    json_object_set(object, to, value);
    json_object_del(object, from);
}

void network_names_in_create(struct transaction *transaction)
{
    rename_member(json_at(transaction->body, "NetworkingConfig.EndpointsConfig"), DOCKER_DEFAULT,
                  PODMAN_DEFAULT);
}

static void mend_container(json_t *container)
{
    rename_member(json_at(container, "NetworkSettings.Networks"), PODMAN_DEFAULT, DOCKER_DEFAULT);
}

void network_names_in_containers(struct transaction *transaction)
{
    mend_container(transaction->result);
    for (size_t i = 0; i < json_array_size(transaction->result); i++)
        mend_container(json_array_get(transaction->result, i));
}

/* Its id is its name, which is all that podman knows it by. */
static json_t *describe_mode(const char *name)
{
    return json_pack("{ss ss ss ss s{ss s[]} s{} s{} s{}}", "Name", name, "Id", name, "Scope",
                     "local", "Driver", text_equal(name, "none") ? "null" : name, "IPAM", "Driver",
                     "default", "Config", "Containers", "Options", "Labels");
}

void network_names_inspect_mode(struct transaction *transaction)
{
    AUTO_FREE char *name = transaction_subject(transaction);
    transaction_answer(transaction, STATUS_OK, describe_mode(name));
}

void network_names_list_modes(struct transaction *transaction)
{
    json_auto_t *filters = query_filters(&transaction->url);
    if (json_object_size(filters))
        return;
    json_array_append_new(transaction->result, describe_mode("host"));
    json_array_append_new(transaction->result, describe_mode("none"));
}

/* podman uses Docker's name only if it is asked by that name, and not by the id. */
void network_names_in_inspect(struct transaction *transaction)
{
    if (text_equal(json_text(transaction->result, "Name"), PODMAN_DEFAULT))
        json_object_set_new(transaction->result, "Name", json_string(DOCKER_DEFAULT));
}
