/*
 * What the filtering process and the resolver process say to each other. Both are the same program,
 * so the structs travel as they are, each after its 16-bit length as in common/loop/flow.h.
 */
#pragma once

#include "common/net/endpoint.h"

enum {
    RESOLVER_THREADS = 32,
    RESOLVER_ADDRESS_LIMIT = 16,
    RESOLVER_RECORDS_LIMIT = 63 * 1024,
};

/* DNS's own numbers. */
enum resolver_type {
    RESOLVER_ADDRESSES = 1, /* of either family */
    RESOLVER_MAIL = 15,
    RESOLVER_TEXT = 16,
    RESOLVER_SERVICE = 33,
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

/* For a type other than RESOLVER_ADDRESSES, a whole DNS message follows if there are records. */
struct resolver_reply {
    uint32_t slot;
    uint32_t code; /* an enum system_dns_code */
    struct resolver_addresses addresses;
};

static inline bool resolver_type_is_known(uint64_t type)
{
    return type == RESOLVER_ADDRESSES || type == RESOLVER_MAIL || type == RESOLVER_TEXT ||
           type == RESOLVER_SERVICE;
}

/* What "localhost" stands for, whatever the host's resolver says. */
static inline struct resolver_addresses resolver_loopback(void)
{
    struct resolver_addresses loopback = {.count = 2};
    address_parse("127.0.0.1", &loopback.items[0].address);
    address_parse("::1", &loopback.items[1].address);
    return loopback;
}
