/*
 * What the filtering process and the resolver process say to each other. Both are the same program,
 * so the structs travel as they are, each after its 16-bit length as in common/loop/flow.h.
 */
#pragma once

#include <arpa/nameser.h>

#include "common/net/endpoint.h"

enum {
    RESOLVER_THREADS = 128,
    RESOLVER_ADDRESS_LIMIT = 16,
    RESOLVER_RECORDS_LIMIT = 63 * 1024,
    /* As a type of record: addresses of either family. The other types are DNS's own. */
    RESOLVER_ADDRESSES = ns_t_a,
};

struct resolver_addresses {
    struct resolver_address {
        struct address address;
        uint8_t host_owned; /* whether one of the host's interfaces has it */
    } items[RESOLVER_ADDRESS_LIMIT];
    size_t count;
};

struct resolver_request {
    uint32_t slot; /* comes back in the reply */
    uint32_t type;
    char host[HOST_NAME_SIZE];
};

/* For a type other than RESOLVER_ADDRESSES, a whole DNS message follows if one came. */
struct resolver_reply {
    uint32_t slot;
    uint32_t code; /* an enum system_dns_code */
    struct resolver_addresses addresses;
};

/* Not the types that are steps of the protocol, such as the transfer of a zone. */
bool resolver_type_is_served(uint32_t type);
/* Whether there are addresses, and all are of this class. */
bool resolver_addresses_are(const struct resolver_addresses *addresses, enum address_class class);
/* What "localhost" stands for, whatever the host's resolver says. */
struct resolver_addresses resolver_loopback(void);
