#include "daemon/forward/port_report.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/net/endpoint.h"

enum {
    RANK_COUNT = 2 * (UINT16_MAX + 1)
};

static int compare_ports(const void *first, const void *second)
{
    const struct reported_port *a = first, *b = second;
    return port_report_rank(a->transport, a->port) - port_report_rank(b->transport, b->port);
}

static bool parse_entry(const char *text, struct reported_port *entry)
{
    struct endpoint endpoint;
    if (!endpoint_parse(text, &endpoint))
        return false;
    entry->transport = endpoint.transport;
    entry->port = endpoint.port;
    return address_parse(endpoint.host, &entry->address);
}

struct port_report port_report_from_json(const json_t *message)
{
    const json_t *listeners = json_at(message, "listeners");
    const size_t count = MIN(json_array_size(listeners), PORT_REPORT_LIMIT);
    struct port_report report = {
        .sequence = json_count(message, "sequence"),
        .items = memory_new((count + 1) * sizeof(*report.items)),
    };
    uint8_t seen[RANK_COUNT / CHAR_BIT] = {0};
    for (size_t i = 0; i < count; i++) {
        struct reported_port entry;
        if (!parse_entry(json_text_item(listeners, i), &entry))
            continue;
        const int rank = port_report_rank(entry.transport, entry.port);
        const uint8_t bit = (uint8_t)(1U << (rank % CHAR_BIT));
        if (!(seen[rank / CHAR_BIT] & bit))
            report.items[report.count++] = entry;
        seen[rank / CHAR_BIT] |= bit;
    }
    qsort(report.items, report.count, sizeof(*report.items), compare_ports);
    return report;
}

const struct reported_port *port_report_find(const struct port_report *report,
                                             enum transport transport, uint16_t port)
{
    const struct reported_port wanted = {.transport = transport, .port = port};
    if (report->count == 0)
        return NULL;
    return bsearch(&wanted, report->items, report->count, sizeof(wanted), compare_ports);
}

void port_report_free(struct port_report *report)
{
    free(report->items);
    *report = (struct port_report){0};
}
