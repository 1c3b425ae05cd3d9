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

/* `proxy` may be NULL. */
static char *use(const char *proxy, const struct proxy_settings *settings,
                 const struct endpoint *endpoint)
{
    if (!proxy || endpoint->transport != TRANSPORT_TCP)
        return NULL;
    if (is_exempt(settings->exceptions, endpoint->host))
        return NULL;
    return text_format("%s%s", strstr(proxy, "://") ? "" : "http://", proxy);
}

char *proxy_for(const struct proxy_settings *settings, const struct endpoint *endpoint)
{
    const char *proxy = settings->all;
    if (endpoint->port == 80 && settings->http)
        proxy = settings->http;
    if (endpoint->port == 443 && settings->https)
        proxy = settings->https;
    return use(proxy, settings, endpoint);
}

char *proxy_of_last_resort(const struct proxy_settings *settings, const struct endpoint *endpoint)
{
    return use(settings->https, settings, endpoint);
}

bool proxy_may_serve(const struct proxy_settings *settings, const char *host)
{
    const bool any = settings->http || settings->https || settings->all;
    return any && !is_exempt(settings->exceptions, host);
}

bool proxy_takes_plain_http(const char *proxy, const struct endpoint *endpoint)
{
    return endpoint->port == 80 && text_starts(proxy, "http://");
}

enum policy_verdict proxy_verdict_of_status(long status)
{
    enum {
        LOGIN_REQUIRED = 407,
        FIRST_SERVER_ERROR = 500,
    };
    if (status == LOGIN_REQUIRED)
        return VERDICT_PROXY_LOGIN;
    return status >= FIRST_SERVER_ERROR ? VERDICT_PROXY_FAILED : VERDICT_PROXY_REFUSED;
}

char *proxy_url_host(const char *host)
{
    return text_format(strchr(host, ':') ? "[%s]" : "%s", host);
}
