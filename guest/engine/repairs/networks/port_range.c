/* A host port such as "8000-8010" means any one of those that is free. */
#include <stdatomic.h>
#include <string.h>

#include "common/text.h"
#include "guest/engine/repairs/functions.h"

struct port_range {
    uint64_t first, last;
};

static bool parse_range(const char *text, struct port_range *range)
{
    const char *dash = strchr(text, '-');
    if (!dash)
        return false;
    AUTO_FREE char *first = text_slice(text, (size_t)(dash - text));
    return text_to_number(first, UINT16_MAX, &range->first) &&
           text_to_number(dash + 1, UINT16_MAX, &range->last) && range->first <= range->last;
}

static bool is_published(const json_t *containers, uint64_t port)
{
    json_t *container, *entry;
    size_t index, place;
    json_array_foreach (containers, index, container)
        json_array_foreach (json_at(container, "Ports"), place, entry)
            if (json_count(entry, "PublicPort") == port)
                return true;
    return false;
}

/* Gives 0 if the containers that `query` lists have them all. */
static uint64_t find_port(const struct transaction *transaction, const struct port_range *range,
                          const char *query)
{
    /* Replicas are made at the same time, before podman lists any, so each starts elsewhere. */
    static _Atomic uint64_t turn;
    json_auto_t *containers = NULL;
    transaction_ask(transaction, "GET", NULL, &containers, DOCKER_API "/containers/json%s", query);
    const uint64_t count = range->last - range->first + 1;
    const uint64_t start = atomic_fetch_add(&turn, 1);
    for (uint64_t i = 0; i < count; i++) {
        const uint64_t port = range->first + (start + i) % count;
        if (!is_published(containers, port))
            return port;
    }
    return 0;
}

static void choose_for_binding(struct transaction *transaction, json_t *binding)
{
    struct port_range range;
    if (!parse_range(json_text(binding, "HostPort"), &range))
        return;
    uint64_t port = find_port(transaction, &range, "?all=1");
    if (!port)
        port = find_port(transaction, &range, "");
    /* If all are in use, the start says so, unless one has been given up by then. */
    json_object_set_new(binding, "HostPort",
                        json_sprintf("%ju", (uintmax_t)(port ? port : range.first)));
}

void port_range_choose(struct transaction *transaction)
{
    const char *port;
    json_t *bindings, *binding;
    size_t index;
    json_object_foreach (json_at(transaction->body, "HostConfig.PortBindings"), port, bindings)
        json_array_foreach (bindings, index, binding)
            choose_for_binding(transaction, binding);
}
