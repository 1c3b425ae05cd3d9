#include "common/net/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/os/io.h"
#include "common/os/system.h"
#include "common/text.h"

static const uint8_t v4_prefix[12] = {[10] = 0xff, [11] = 0xff};

const struct address_block address_blocks[] = {
    {"100.100.100.200/32", ADDRESS_LINK_LOCAL},
    {"168.63.129.16/32", ADDRESS_LINK_LOCAL},
    {"fd00:ec2::/64", ADDRESS_LINK_LOCAL},
    {"169.254.0.0/16", ADDRESS_LINK_LOCAL},
    {"fe80::/10", ADDRESS_LINK_LOCAL},
    {"0.0.0.0/8", ADDRESS_LOOPBACK},
    {"127.0.0.0/8", ADDRESS_LOOPBACK},
    {"::/127", ADDRESS_LOOPBACK},
    {"10.0.0.0/8", ADDRESS_PRIVATE},
    {"100.64.0.0/10", ADDRESS_PRIVATE},
    {"172.16.0.0/12", ADDRESS_PRIVATE},
    {"192.0.0.0/24", ADDRESS_PRIVATE},
    {"192.168.0.0/16", ADDRESS_PRIVATE},
    {"198.18.0.0/15", ADDRESS_PRIVATE},
    {"64:ff9b:1::/48", ADDRESS_PRIVATE},
    {"2001::/32", ADDRESS_PRIVATE},
    {"fc00::/7", ADDRESS_PRIVATE},
    {"fec0::/10", ADDRESS_PRIVATE},
    {"255.255.255.255/32", ADDRESS_MULTICAST},
    {"240.0.0.0/4", ADDRESS_PRIVATE},
    {"224.0.0.0/4", ADDRESS_MULTICAST},
    {"ff00::/8", ADDRESS_MULTICAST},
    {NULL, ADDRESS_PUBLIC},
};

struct address address_from_v4(const void *four_bytes)
{
    struct address address;
    memcpy(address.bytes, v4_prefix, sizeof(v4_prefix));
    memcpy(address.bytes + sizeof(v4_prefix), four_bytes, 4);
    return address;
}

bool address_parse(const char *text, struct address *address)
{
    struct in_addr v4;
    if (inet_pton(AF_INET, text, &v4) != 1)
        return inet_pton(AF_INET6, text, address->bytes) == 1;
    *address = address_from_v4(&v4);
    return true;
}

static bool bit_at(const struct address *address, unsigned index)
{
    return address->bytes[index / 8] & 0x80U >> index % 8;
}

bool address_parse_range(const char *text, struct address_range *range)
{
    const size_t length = strcspn(text, "/");
    AUTO_FREE char *base = text_slice(text, length);
    const unsigned offset = strchr(base, ':') ? 0 : ADDRESS_V4_PREFIX;
    uint64_t prefix = ADDRESS_BITS - offset;
    if (!address_parse(base, &range->base))
        return false;
    if (text[length] && !text_to_number(text + length + 1, ADDRESS_BITS - offset, &prefix))
        return false;
    range->prefix = offset + (unsigned)prefix;
    for (unsigned i = range->prefix; i < ADDRESS_BITS; i++)
        range->base.bytes[i / 8] &= (uint8_t)(0xffU ^ (0x80U >> i % 8));
    return true;
}

bool address_is_v4(const struct address *address)
{
    return memcmp(address->bytes, v4_prefix, sizeof(v4_prefix)) == 0;
}

bool address_is_any(const struct address *address)
{
    static const struct address zeros;
    const size_t start = address_is_v4(address) ? sizeof(v4_prefix) : 0;
    return memcmp(address->bytes + start, zeros.bytes, sizeof(zeros.bytes) - start) == 0;
}

bool address_equal(const struct address *a, const struct address *b)
{
    return memcmp(a->bytes, b->bytes, sizeof(a->bytes)) == 0;
}

struct address_text address_text(const struct address *address)
{
    struct address_text result;
    if (address_is_v4(address))
        inet_ntop(AF_INET, address->bytes + sizeof(v4_prefix), result.text, sizeof(result.text));
    else
        inet_ntop(AF_INET6, address->bytes, result.text, sizeof(result.text));
    return result;
}

struct address_text address_range_text(const struct address_range *range)
{
    struct address_text result = address_text(&range->base);
    const size_t used = strlen(result.text);
    if (range->prefix < ADDRESS_BITS)
        snprintf(result.text + used, sizeof(result.text) - used, "/%u",
                 range->prefix - (address_is_v4(&range->base) ? ADDRESS_V4_PREFIX : 0));
    return result;
}

bool address_in(const struct address *address, const struct address_range *range)
{
    for (unsigned i = 0; i < range->prefix; i++)
        if (bit_at(address, i) != bit_at(&range->base, i))
            return false;
    /* An IPv6 range such as ::/0 says nothing about IPv4. */
    return address_is_v4(address) == address_is_v4(&range->base);
}

static bool is_within(const struct address *address, const char *text)
{
    struct address_range range;
    return address_parse_range(text, &range) && address_in(address, &range);
}

struct address address_unwrap(const struct address *address)
{
    if (is_within(address, "2002::/16"))
        return address_from_v4(address->bytes + 2);
    if (is_within(address, "64:ff9b::/96") || is_within(address, "::ffff:0:0:0/96") ||
        (is_within(address, "::/96") && !is_within(address, "::/127")))
        return address_from_v4(address->bytes + sizeof(v4_prefix));
    return *address;
}

enum address_class address_classify(const struct address *address, unsigned *prefix)
{
    const struct address real = address_unwrap(address);
    const struct address_block *block = address_blocks;
    struct address_range range = {0};
    while (block->range &&
           !(address_parse_range(block->range, &range) && address_in(&real, &range)))
        block++;
    if (prefix)
        *prefix = block->range ? range.prefix : 0;
    return block->class;
}

bool address_from_socket(const struct sockaddr *socket, struct address *address)
{
    if (socket && socket->sa_family == AF_INET)
        *address = address_from_v4(&((const struct sockaddr_in *)socket)->sin_addr);
    else if (socket && socket->sa_family == AF_INET6)
        memcpy(address->bytes, &((const struct sockaddr_in6 *)socket)->sin6_addr, 16);
    else
        return false;
    return true;
}

static socklen_t address_to_socket(const struct address *address, uint16_t port,
                                   struct sockaddr_storage *socket)
{
    *socket = (struct sockaddr_storage){0};
    if (address_is_v4(address)) {
        struct sockaddr_in v4 = {.sin_family = AF_INET, .sin_port = htons(port)};
        memcpy(&v4.sin_addr, address->bytes + sizeof(v4_prefix), sizeof(v4.sin_addr));
        memcpy(socket, &v4, sizeof(v4));
        return sizeof(v4);
    }
    struct sockaddr_in6 v6 = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
    memcpy(&v6.sin6_addr, address->bytes, sizeof(v6.sin6_addr));
    memcpy(socket, &v6, sizeof(v6));
    return sizeof(v6);
}

static int open_socket(const struct address *address, enum transport transport)
{
    const int type = transport == TRANSPORT_TCP ? SOCK_STREAM : SOCK_DGRAM;
    const int fd = system_socket(address_is_v4(address) ? AF_INET : AF_INET6, type);
    if (fd >= 0)
        io_set_blocking(fd, false);
    return fd;
}

int address_connect(const struct address *address, uint16_t port, enum transport transport)
{
    struct sockaddr_storage peer;
    const socklen_t size = address_to_socket(address, port, &peer);
    AUTO_CLOSE int fd = open_socket(address, transport);
    if (fd < 0 || (connect(fd, (struct sockaddr *)&peer, size) < 0 && errno != EINPROGRESS))
        return -1;
    return memory_take_fd(&fd);
}

int address_listen(const struct address *address, uint16_t port, enum transport transport)
{
    struct sockaddr_storage local;
    const socklen_t size = address_to_socket(address, port, &local);
    AUTO_CLOSE int fd = open_socket(address, transport);
    if (fd < 0)
        return -1;
    /* For UDP this option would let two programs share the port. */
    if (transport == TRANSPORT_TCP)
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (!address_is_v4(address))
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){1}, sizeof(int));
    if (bind(fd, (struct sockaddr *)&local, size) < 0)
        return -1;
    if (transport == TRANSPORT_TCP && listen(fd, SOMAXCONN) < 0)
        return -1;
    return memory_take_fd(&fd);
}

const char *transport_name(enum transport transport)
{
    return transport == TRANSPORT_TCP ? "tcp" : "udp";
}

bool transport_parse(const char *name, enum transport *transport)
{
    *transport = text_equal(name, "udp") ? TRANSPORT_UDP : TRANSPORT_TCP;
    return text_equal(name, transport_name(*transport));
}
