#include "egress/net/proxy.h"

#include <string.h>

#include "common/text.h"

static bool entry_covers(char *entry, const char *host)
{
    struct address address;
    struct address_range range;
    if (text_equal(entry, "*"))
        return true;
    if (address_parse(host, &address) && address_parse_range(entry, &range))
        return address_in(&address, &range);

    char name[HOST_NAME_SIZE];
    entry[strcspn(entry, ":")] = '\0';
    if (!endpoint_clean_name(entry + strspn(entry, "*."), name))
        return false;
    AUTO_FREE char *suffix = text_format(".%s", name);
    return text_equal(host, name) || text_ends(host, suffix);
}

static bool is_exempt(const char *list, const char *host)
{
    AUTO_FREE char *copy = text_copy(list ? list : "");
    char *rest = NULL;
    for (char *entry = strtok_r(copy, ", ", &rest); entry; entry = strtok_r(NULL, ", ", &rest))
        if (entry_covers(entry, host))
            return true;
    return false;
}

char *proxy_for(const struct proxy_settings *settings, const struct endpoint *endpoint)
{
    const char *proxy = endpoint->port == 80 ? settings->http : NULL;
    if (!proxy)
        proxy = settings->https;
    if (!proxy)
        proxy = settings->all;
    if (!proxy || endpoint->transport != TRANSPORT_TCP)
        return NULL;
    if (is_exempt(settings->exceptions, endpoint->host))
        return NULL;
    return text_format("%s%s", strstr(proxy, "://") ? "" : "http://", proxy);
}

bool proxy_takes_plain_http(const char *proxy, const struct endpoint *endpoint)
{
    return endpoint->port == 80 && text_starts(proxy, "http://");
}

char *proxy_origin(const char *host)
{
    return text_format(strchr(host, ':') ? "http://[%s]" : "http://%s", host);
}
