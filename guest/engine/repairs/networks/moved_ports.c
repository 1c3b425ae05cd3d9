/* A client on the host is told the host's numbers. One in the VM sends no list, and gets the VM's.
 */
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

void moved_ports_in_list(struct transaction *transaction)
{
    const char *port_key = transaction->url.libpod ? "host_port" : "PublicPort";
    const char *transport_key = transaction->url.libpod ? "protocol" : "Type";
    json_t *container, *entry;
    size_t i, j;
    json_array_foreach (transaction->result, i, container) {
        json_array_foreach (json_at(container, "Ports"), j, entry) {
            json_t *port = json_at(entry, port_key);
            const char *transport = json_text(entry, transport_key);
            json_integer_set(port, host_port(transaction, json_integer_value(port), transport));
        }
    }
}
