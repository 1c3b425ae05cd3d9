/* All that decides where one VM may connect, as it stands at one generation of a policy. Pure. */
#pragma once

#include "common/net/port_list.h"
#include "model/policy.h"

#define AUTO_EGRESS_RULES __attribute__((cleanup(egress_rules_free)))

/* The upstream proxy, as the usual variables give it. Each is NULL if unset. */
struct proxy_settings {
    char *http, *https, *all, *exceptions;
};

/* A zeroed struct refuses everything. */
struct egress_rules {
    uint64_t generation; /* a later one replaces an earlier, never the other way round */
    struct policy policy;
    struct port_list host_ports; /* on the host's loopback */
    struct proxy_settings proxy;
    char *ssh_agent_socket; /* NULL unless the VM may use that agent */
};

/* Overwrites `to`, and frees nothing that it held. */
void egress_rules_copy(struct egress_rules *to, const struct egress_rules *from);
void egress_rules_free(struct egress_rules *rules);
