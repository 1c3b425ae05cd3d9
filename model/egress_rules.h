/* All that decides where one VM may connect, as it stands at one generation of a policy. Pure. */
#pragma once

#include "common/net/port_list.h"
#include "model/broker_terms.h"
#include "model/policy.h"
#include "model/project.h"

#define AUTO_EGRESS_RULES __attribute__((cleanup(egress_rules_free)))

/* The upstream proxy, as the usual variables give it. Each is NULL if unset. */
struct proxy_settings {
    char *http, *https, *all, *exceptions;
};

/* What the process of the image cache is started with. The filtering process is not told. */
struct image_cache_settings {
    uint64_t limit;     /* in bytes; 0 if the cache is off */
    char *folder;       /* yard's cache; NULL for yardd's own */
    char *certificates; /* a file of more authorities; may be NULL */
};

/* A zeroed struct refuses everything. */
struct egress_rules {
    uint64_t generation; /* a later one replaces an earlier, never the other way round */
    struct policy policy;
    struct port_list host_ports;    /* on the host's loopback */
    struct port_list guarded_ports; /* TCP ports of the host that nothing above opens */
    struct proxy_settings proxy;
    char *ssh_agent_socket; /* NULL unless the VM may use that agent */
    struct image_cache_settings image_cache;
    struct broker_terms broker;
    /* The filtering process is not told these. */
    struct project project;
    uint64_t ask_seconds; /* how long a connection waits for the user's answer */
};

/* Overwrites `to`, and frees nothing that it held. */
void egress_rules_copy(struct egress_rules *to, const struct egress_rules *from);
void egress_rules_free(struct egress_rules *rules);
bool egress_rules_same_cache(const struct egress_rules *a, const struct egress_rules *b);
