/* The firewall of a guest with a network of its own, where rules can only be about addresses. */
#pragma once

#include "common/digest.h"
#include "daemon/job/job.h"

struct routed_firewall {
    char *ruleset;
    char *hosts; /* lines for /etc/hosts, which tie each listed name to the addresses let through */
    struct digest_text mark;
};

/* Resolves the listed names on the host. Blocks. */
int routed_firewall_make(const struct job *job, struct routed_firewall *firewall,
                         struct error *error);
void routed_firewall_free(struct routed_firewall *firewall);
