/* A client on the host is told the host's numbers. One in the VM gets the VM's. */
#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "guest/engine/repairs/functions.h"

/* Gives `port` itself if it has not moved. */
static json_int_t host_port(const struct transaction *transaction, json_int_t port,
                            const char *transport)
{
    const char *list = http_message_field(transaction->request, ENGINE_MOVED_PORTS);
    AUTO_FREE char *padded = text_format(" %s", list ? list : "");
    AUTO_FREE char *key = text_format(" %jd/%s=", (intmax_t)port, transport);
    const char *entry = strstr(padded, key);
    return entry ? strtol(entry + strlen(key), NULL, 10) : port;
}

void moved_ports_in_inspect(struct transaction *transaction)
{
    const char *exposed;
    json_t *bindings, *binding;
    size_t index;
    json_object_foreach (json_at(transaction->result, "NetworkSettings.Ports"), exposed, bindings) {
        json_array_foreach (bindings, index, binding) {
            const json_int_t port = strtol(json_text(binding, "HostPort"), NULL, 10);
            const json_int_t moved =
                host_port(transaction, port, text_ends(exposed, "/udp") ? "udp" : "tcp");
            if (moved != port)
                json_object_set_new(binding, "HostPort", json_sprintf("%jd", (intmax_t)moved));
        }
    }
}

static void move_listed_port(const struct transaction *transaction, json_t *entry)
{
    json_t *port = json_at(entry, "PublicPort");
    const char *transport = json_text(entry, "Type");
    json_integer_set(port, host_port(transaction, json_integer_value(port), transport));
}

/* libpod lists neighbouring ports as one range, which is cut where one of them has moved. */
static void add_ranges(const struct transaction *transaction, json_t *entry, json_t *ranges)
{
    const json_int_t first = json_integer_value(json_at(entry, "host_port"));
    const json_int_t first_inside = json_integer_value(json_at(entry, "container_port"));
    const json_int_t count = json_integer_value(json_at(entry, "range"));
    const char *transport = json_text(entry, "protocol");
    for (json_int_t start = 0, end; start < count; start = end) {
        const json_int_t port = host_port(transaction, first + start, transport);
        end = start + 1;
        while (end < count && host_port(transaction, first + end, transport) == port + end - start)
            end++;
        json_t *range = json_copy(entry);
        json_object_set_new(range, "host_port", json_integer(port));
        json_object_set_new(range, "container_port", json_integer(first_inside + start));
        json_object_set_new(range, "range", json_integer(end - start));
        json_array_append_new(ranges, range);
    }
}

void moved_ports_in_list(struct transaction *transaction)
{
    json_t *container, *entry;
    size_t i, j;
    json_array_foreach (transaction->result, i, container) {
        json_auto_t *ranges = json_array();
        json_array_foreach (json_at(container, "Ports"), j, entry) {
            if (transaction->url.libpod)
                add_ranges(transaction, entry, ranges);
            else
                move_listed_port(transaction, entry);
        }
        if (json_array_size(ranges))
            json_object_set(container, "Ports", ranges);
    }
}
