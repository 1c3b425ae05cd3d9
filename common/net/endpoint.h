/* Where a stream should lead, as its target spells it: "tcp example.com 443". */
#pragma once

#include "common/net/address.h"

enum {
    HOST_NAME_SIZE = 254
};

struct endpoint {
    enum transport transport;
    char host[HOST_NAME_SIZE]; /* a name or an address, in its one spelling */
    uint16_t port;
};

/* Lower-cases a host name and drops its final dot. Gives false if it is no host name. */
bool endpoint_clean_name(const char *text, char name[HOST_NAME_SIZE]);
/* The same for a name or an address. */
bool endpoint_clean_host(const char *text, char host[HOST_NAME_SIZE]);
/* The address that a clean name such as "4.3.2.1.in-addr.arpa" asks about. */
bool endpoint_parse_reverse(const char *name, struct address *address);
bool endpoint_equal(const struct endpoint *a, const struct endpoint *b);
bool endpoint_parse(const char *target, struct endpoint *endpoint);
/* Caller frees. */
char *endpoint_target(enum transport transport, const char *host, uint16_t port);
/* "HOST:PORT", with an IPv6 address in brackets. Caller frees. */
char *endpoint_host_and_port(const char *host, uint16_t port);
