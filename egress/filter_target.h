/* Where a connection leads, as its filters see it. */
#pragma once

#include "model/egress_rules.h"

struct filter_target {
    struct endpoint endpoint;         /* as the guest named it */
    bool to_host;                     /* it is a port of the host's loopback */
    const char *plain_proxy;          /* the URL, if the other end is a proxy that takes requests */
    const struct egress_rules *rules; /* always the latest */
};
