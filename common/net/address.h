/* IP addresses. IPv4 is held in its IPv4-mapped form, so both spellings are one address. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

enum {
    ADDRESS_V4_PREFIX = 96,
    ADDRESS_BITS = 128
};

struct address {
    uint8_t bytes[16];
};

struct address_range {
    struct address base;
    unsigned prefix; /* of 128 bits */
};

struct address_text {
    char text[INET6_ADDRSTRLEN + 4];
};

enum address_class {
    ADDRESS_PUBLIC,
    ADDRESS_PRIVATE,
    ADDRESS_LINK_LOCAL, /* cloud metadata services count as this */
    ADDRESS_LOOPBACK,   /* so does the unspecified address, which dials it */
    ADDRESS_MULTICAST,
};

enum transport {
    TRANSPORT_TCP,
    TRANSPORT_UDP,
};

struct address_block {
    const char *range;
    enum address_class class;
};

/* Every block that is not public, each before any that holds it. The last has a NULL range. */
extern const struct address_block address_blocks[];

bool address_parse(const char *text, struct address *address);
/* An address alone is a range of one. */
bool address_parse_range(const char *text, struct address_range *range);
struct address address_from_v4(const void *four_bytes);
struct address_text address_text(const struct address *address);
struct address_text address_range_text(const struct address_range *range);
bool address_is_v4(const struct address *address);
bool address_is_any(const struct address *address);
bool address_equal(const struct address *a, const struct address *b);
bool address_in(const struct address *address, const struct address_range *range);
/* The IPv4 address that a NAT64, 6to4 or IPv4-compatible one leads to; else the same address. */
struct address address_unwrap(const struct address *address);
/* `prefix`, if not NULL, gets the length of the block that decided. */
enum address_class address_classify(const struct address *address, unsigned *prefix);

bool address_from_socket(const struct sockaddr *socket, struct address *address);
/* Each gives a non-blocking socket, or -1 with errno set. A connection may still be under way. */
int address_connect(const struct address *address, uint16_t port, enum transport transport);
int address_listen(const struct address *address, uint16_t port, enum transport transport);

const char *transport_name(enum transport transport);
bool transport_parse(const char *name, enum transport *transport);
