/* What Docker's DNS server does on a network of the user's own, and podman's does not. */
#include <string.h>

#include "common/text.h"
#include "guest/engine/repairs/functions.h"

/* The hook in /etc/containers/oci/hooks.d runs for a container that has it. */
#define RESOLVER_NOTE "yard.resolver"

static bool is_users_network(const char *name)
{
    static const char *const modes[] = {"",     "default", "bridge", PODMAN_DEFAULT, "host",
                                        "none", "private", "pasta",  "slirp4netns"};
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (text_equal(name, modes[i]))
            return false;
    /* Such as "container:web". */
    return !strchr(name, ':');
}

void container_dns_ask_for_resolver(struct transaction *transaction)
{
    if (is_users_network(json_text(transaction->body, "HostConfig.NetworkMode")))
        transaction_annotate(transaction, RESOLVER_NOTE, json_true());
}

static void qualify_aliases(json_t *endpoint, const char *network, const char *container)
{
    AUTO_TEXT_LIST struct text_list names = {0};
    AUTO_TEXT_LIST struct text_list aliases = {0};
    text_list_add_json(&names, json_at(endpoint, "Aliases"));
    text_list_add_all(&aliases, &names);
    if (*container)
        text_list_add_once(&names, container + (*container == '/'));
    for (size_t i = 0; i < names.count; i++)
        text_list_add_format(&aliases, "%s.%s", names.items[i], network);
    if (aliases.count)
        json_object_set_new(endpoint, "Aliases", text_list_to_json(&aliases));
}

void container_dns_qualify_names(struct transaction *transaction)
{
    const char *mode = json_text(transaction->body, "HostConfig.NetworkMode");
    if (!is_users_network(mode))
        return;
    json_t *config = json_obtain_object(transaction->body, "NetworkingConfig");
    json_t *endpoints = json_obtain_object(config, "EndpointsConfig"), *endpoint;
    if (json_object_size(endpoints) == 0)
        json_obtain_object(endpoints, mode);
    AUTO_FREE char *container = engine_url_get(&transaction->url, "name");
    const char *network;
    json_object_foreach (endpoints, network, endpoint)
        if (is_users_network(network))
            qualify_aliases(endpoint, network, container);
}

static void hide_qualified(json_t *aliases, const char *network)
{
    AUTO_FREE char *suffix = text_format(".%s", network);
    for (size_t i = json_array_size(aliases); i-- > 0;)
        if (text_ends(json_text_item(aliases, i), suffix))
            json_array_remove(aliases, i);
}

void container_dns_hide_names(struct transaction *transaction)
{
    const char *network;
    json_t *endpoint;
    json_object_foreach (json_at(transaction->result, "NetworkSettings.Networks"), network,
                         endpoint)
        hide_qualified(json_at(endpoint, "Aliases"), network);
}
