/* What a guest says that it listens on. Pure. */
#pragma once

#include "common/json.h"
#include "common/net/address.h"

enum {
    PORT_REPORT_LIMIT = 4096 /* entries after these are not read */
};

struct reported_port {
    enum transport transport;
    uint16_t port;
    struct address address; /* the first that the guest named for this port */
};

/* Sorted by port and then by transport, with each such pair once. A zeroed struct is empty. */
struct port_report {
    uint64_t sequence; /* a report with a lower one is older */
    struct reported_port *items;
    size_t count;
};

/* Reads {sequence, listeners: ["tcp 0.0.0.0 80", …]}, and skips the entries that make no sense. */
struct port_report port_report_from_json(const json_t *message);
const struct reported_port *port_report_find(const struct port_report *report,
                                             enum transport transport, uint16_t port);
void port_report_free(struct port_report *report);

/* A number by which ports sort as they do in a report. */
static inline int port_report_rank(enum transport transport, uint16_t port)
{
    return port * 2 + (transport == TRANSPORT_UDP);
}
