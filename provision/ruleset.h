/* The guest's nftables ruleset. It refuses early what the host would refuse anyway. */
#pragma once

#include "common/digest.h"
#include "common/net/port_list.h"
#include "common/text_list.h"
#include "model/policy.h"

/* `mark` gets a word that the loaded table will show. Caller frees. */
char *ruleset_render(const struct policy *policy, struct digest_text *mark);

/* The network of a guest that has one. Its gateway is the host's loopback. */
struct ruleset_route {
    const char *subnet, *gateway, *resolver;
    const struct port_list *host_ports; /* NULL for none, here and below */
    const struct text_list *host_addresses;
};

/* The same for such a guest, where nothing decides again. Only the policy's ranges count. */
char *ruleset_render_routed(const struct policy *policy, const struct ruleset_route *route,
                            struct digest_text *mark);
