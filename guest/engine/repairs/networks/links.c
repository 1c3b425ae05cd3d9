/*
 * A link lets a container reach another under a second name.
 *
 * On a network with DNS, that name becomes an alias of the target, which follows it through
 * restarts and changes of address. podman sets aliases only when a container joins a network, so
 * the target leaves and joins again, with the addresses that it had. The default network has no
 * DNS, and there the name goes into the hosts file.
 */
#include <string.h>

#include "common/text.h"
#include "guest/engine/repairs/functions.h"

/* {NETWORK: ["TARGET:ALIAS"]}, on the container that has the links. */
#define LINKS_NOTE "yard.links"
/* {NETWORK: endpoint}, for fixed addresses, which podman does not show of a stopped container. */
#define ENDPOINTS_NOTE "yard.endpoints"

struct link {
    char *target, *alias;
};

/* Docker takes "db", "db:alias" and its own stored form, "/db:/web/alias". */
static struct link link_parse(const char *text)
{
    text += *text == '/';
    const char *colon = strchr(text, ':'), *slash = strrchr(text, '/');
    const char *alias = colon ? colon + 1 : text;
    return (struct link){.target = text_slice(text, strcspn(text, ":")),
                         .alias = text_copy(slash ? slash + 1 : alias)};
}

static void link_free(struct link *link)
{
    memory_free_at(&link->target);
    memory_free_at(&link->alias);
}

static bool is_default_network(const char *name)
{
    return !*name || text_equal(name, "default") || text_equal(name, "bridge") ||
           text_equal(name, PODMAN_DEFAULT);
}

static json_t *attachment(const json_t *container, const char *network)
{
    json_t *networks = json_at(container, "NetworkSettings.Networks"), *facts;
    const char *name;
    json_object_foreach (networks, name, facts)
        if (text_equal(name, network) || text_equal(json_text(facts, "NetworkID"), network))
            return facts;
    return NULL;
}

static bool answers_to(const json_t *container, const char *network, const char *name)
{
    return text_equal(json_text(container, "Name"), name) ||
           json_has_text(json_at(attachment(container, network), "Aliases"), name);
}

/* The name of a running container that is not `target`, or NULL. Caller frees. */
static char *find_rival(const struct transaction *transaction, const json_t *target,
                        const char *network, const char *alias)
{
    json_auto_t *running = NULL;
    transaction_ask(transaction, "GET", NULL, &running, DOCKER_API "/containers/json");
    const json_t *own_labels = json_at(target, "Config.Labels");
    const json_t *service = json_object_get(own_labels, "com.docker.compose.service");
    json_t *other;
    size_t index;
    json_array_foreach (running, index, other) {
        const json_t *labels = json_at(other, "Labels");
        const bool is_replica =
            json_equal(json_object_get(labels, "com.docker.compose.service"), service);
        if (!is_replica && !text_equal(json_text(other, "Id"), json_text(target, "Id")) &&
            answers_to(other, network, alias))
            return text_copy(json_text_item(json_at(other, "Names"), 0));
    }
    return NULL;
}

/* What a connect needs to put the target back as it is. */
static json_t *present_endpoint(const json_t *target, const char *network)
{
    const json_t *facts = attachment(target, network);
    json_auto_t *fixed = transaction_annotation(target, ENDPOINTS_NOTE);
    json_t *endpoint = json_object();
    json_object_update(endpoint, json_object_get(fixed, network));
    if (*json_text(facts, "IPAddress"))
        json_object_update_new(endpoint, json_pack("{s{ss ss} ss}", "IPAMConfig", "IPv4Address",
                                                   json_text(facts, "IPAddress"), "IPv6Address",
                                                   json_text(facts, "GlobalIPv6Address"),
                                                   "MacAddress", json_text(facts, "MacAddress")));
    json_t *aliases = json_array();
    json_array_extend(aliases, json_at(facts, "Aliases"));
    json_object_set_new(endpoint, "Aliases", aliases);
    return endpoint;
}

static void rejoin_with_alias(struct transaction *transaction, const json_t *target,
                              const char *network, const struct link *link)
{
    json_t *endpoint = present_endpoint(target, network);
    json_array_append_new(json_at(endpoint, "Aliases"), json_string(link->alias));
    json_auto_t *body =
        json_pack("{ss so}", "Container", json_text(target, "Id"), "EndpointConfig", endpoint);
    AUTO_FREE char *name = engine_url_encode(network);
    json_auto_t *result = NULL;
    transaction_ask(transaction, "POST", body, NULL, DOCKER_API "/networks/%s/disconnect", name);
    if (transaction_ask(transaction, "POST", body, &result, DOCKER_API "/networks/%s/connect",
                        name) != STATUS_OK)
        transaction_refuse(transaction, STATUS_SERVER_ERROR,
                           "yard: cannot link to %s as \"%s\", and it has left the network %s: %s",
                           link->target, link->alias, network, json_text(result, "message"));
}

/* As with Docker, a target that is missing or on another network is only not found by its name. */
static void give_alias(struct transaction *transaction, const char *network,
                       const struct link *link)
{
    json_auto_t *target = transaction_inspect(transaction, link->target);
    if (!attachment(target, network) || answers_to(target, network, link->alias))
        return;
    AUTO_FREE char *rival = find_rival(transaction, target, network, link->alias);
    if (rival)
        transaction_refuse(transaction, STATUS_CONFLICT,
                           "yard: cannot link to %s as \"%s\": a link's name holds for the whole "
                           "network %s, where %s has it; choose another name",
                           link->target, link->alias, network, rival + (*rival == '/'));
    else
        rejoin_with_alias(transaction, target, network, link);
}

static void give_aliases(struct transaction *transaction, json_t *links)
{
    const char *network;
    json_t *list;
    json_object_foreach (links, network, list) {
        for (size_t i = 0; i < json_array_size(list) && !transaction->status; i++) {
            __attribute__((cleanup(link_free))) struct link link =
                link_parse(json_text_item(list, i));
            give_alias(transaction, network, &link);
        }
    }
}

static void add_to_hosts_file(struct transaction *transaction, const char *text)
{
    __attribute__((cleanup(link_free))) struct link link = link_parse(text);
    json_auto_t *target = transaction_inspect(transaction, link.target);
    const char *address = json_text(attachment(target, PODMAN_DEFAULT), "IPAddress");
    if (!*address) {
        transaction_refuse(transaction, STATUS_BAD_REQUEST,
                           "yard: cannot link to %s, which is not running on the default network",
                           link.target);
        return;
    }
    json_t *host = json_at(transaction->body, "HostConfig");
    if (!json_is_array(json_at(host, "ExtraHosts")))
        json_object_set_new(host, "ExtraHosts", json_array());
    json_t *hosts = json_at(host, "ExtraHosts");
    json_array_append_new(hosts, json_sprintf("%s:%s", link.alias, address));
    if (!text_equal(link.alias, link.target))
        json_array_append_new(hosts, json_sprintf("%s:%s", link.target, address));
    text_list_add_once(&transaction->warnings,
                       "yard: a link on the default network sets no variables, and does not follow "
                       "its target to a new address; a network of your own does follow it");
}

static void note_fixed_addresses(struct transaction *transaction, json_t *endpoints)
{
    json_auto_t *fixed = json_object();
    const char *network;
    json_t *endpoint;
    json_object_foreach (endpoints, network, endpoint)
        if (json_object_size(json_at(endpoint, "IPAMConfig")) || *json_text(endpoint, "MacAddress"))
            json_object_set(fixed, network, endpoint);
    if (json_object_size(fixed))
        transaction_annotate(transaction, ENDPOINTS_NOTE, fixed);
}

void links_at_create(struct transaction *transaction)
{
    json_t *host = json_at(transaction->body, "HostConfig");
    json_t *endpoints = json_at(transaction->body, "NetworkingConfig.EndpointsConfig");
    note_fixed_addresses(transaction, endpoints);

    json_auto_t *links = json_object();
    const char *network;
    json_t *endpoint;
    json_object_foreach (endpoints, network, endpoint)
        if (json_array_size(json_at(endpoint, "Links")) && !is_default_network(network))
            json_object_set(links, network, json_at(endpoint, "Links"));

    json_auto_t *plain = json_incref(json_at(host, "Links"));
    json_object_del(host, "Links");
    const char *mode = json_text(host, "NetworkMode");
    if (json_array_size(plain) && !is_default_network(mode))
        json_object_set(links, mode, plain);
    for (size_t i = 0; i < json_array_size(plain) && is_default_network(mode); i++)
        add_to_hosts_file(transaction, json_text_item(plain, i));

    if (json_object_size(links) == 0)
        return;
    transaction_annotate(transaction, LINKS_NOTE, links);
    give_aliases(transaction, links);
}

void links_at_start(struct transaction *transaction)
{
    AUTO_FREE char *name = transaction_subject(transaction);
    json_auto_t *container = transaction_inspect(transaction, name);
    json_auto_t *links = transaction_annotation(container, LINKS_NOTE);
    give_aliases(transaction, links);
}
