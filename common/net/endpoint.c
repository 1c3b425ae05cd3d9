#include "common/net/endpoint.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>

#include "common/text.h"

bool endpoint_clean_name(const char *text, char name[HOST_NAME_SIZE])
{
    const size_t length = strlen(text) - (text_ends(text, ".") ? 1 : 0);
    if (length >= HOST_NAME_SIZE || !text_is_plain(text, "-_."))
        return false;
    size_t label = 0;
    for (size_t i = 0; i < length; i++) {
        name[i] = (char)tolower((unsigned char)text[i]);
        if (name[i] == '.' && label == 0)
            return false;
        label = name[i] == '.' ? 0 : label + 1;
        if (label > 63)
            return false;
    }
    name[length] = '\0';
    /* Resolvers read "0x7f.1" and "2130706433" as addresses, so they must not pass as names. */
    struct in_addr disguised;
    const bool ends_in_number = strspn(name + length - label, "0123456789") == label;
    return !ends_in_number && !inet_aton(name, &disguised);
}

bool endpoint_clean_host(const char *text, char host[HOST_NAME_SIZE])
{
    struct address address;
    if (!address_parse(text, &address))
        return endpoint_clean_name(text, host);
    text_store(host, HOST_NAME_SIZE, address_text(&address).text);
    return true;
}

bool endpoint_parse_reverse(const char *name, struct address *address)
{
    static const char suffix[] = ".in-addr.arpa";
    if (!text_ends(name, suffix))
        return false;
    AUTO_FREE char *backwards = text_slice(name, strlen(name) - strlen(suffix));
    uint8_t bytes[4];
    if (inet_pton(AF_INET, backwards, bytes) != 1)
        return false;
    *address = address_from_v4((const uint8_t[]){bytes[3], bytes[2], bytes[1], bytes[0]});
    return true;
}

bool endpoint_equal(const struct endpoint *a, const struct endpoint *b)
{
    return a->transport == b->transport && a->port == b->port && text_equal(a->host, b->host);
}

bool endpoint_parse(const char *target, struct endpoint *endpoint)
{
    AUTO_FREE char *copy = text_copy(target);
    char *rest = copy;
    const char *transport = strsep(&rest, " ");
    const char *host = strsep(&rest, " ");
    uint64_t port = 0;
    if (!rest || !transport_parse(transport, &endpoint->transport) ||
        !endpoint_clean_host(host, endpoint->host) || !text_to_number(rest, UINT16_MAX, &port))
        return false;
    endpoint->port = (uint16_t)port;
    return port != 0;
}

char *endpoint_target(enum transport transport, const char *host, uint16_t port)
{
    return text_format("%s %s %u", transport_name(transport), host, port);
}

char *endpoint_host_and_port(const char *host, uint16_t port)
{
    if (strchr(host, ':'))
        return text_format("[%s]:%u", host, port);
    return text_format("%s:%u", host, port);
}
