#include "egress/proxy.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <nettle/base64.h>
#include <string.h>

#include "common/log.h"
#include "common/text.h"

static const char *setting(const json_t *settings, const char *lower, const char *upper)
{
    return *json_text(settings, lower) ? json_text(settings, lower) : json_text(settings, upper);
}

static bool is_exempt(const char *list, const char *host)
{
    AUTO_FREE char *copy = text_copy(list);
    char *rest = NULL;
    for (char *entry = strtok_r(copy, ", ", &rest); entry; entry = strtok_r(NULL, ", ", &rest)) {
        struct address address;
        struct address_range range;
        char name[HOST_NAME_SIZE];
        if (text_equal(entry, "*") ||
            (address_parse(host, &address) && address_parse_range(entry, &range) &&
             address_in(&address, &range)))
            return true;
        entry[strcspn(entry, ":")] = '\0';
        if (!endpoint_clean_name(entry + strspn(entry, "*."), name))
            continue;
        AUTO_FREE char *suffix = text_format(".%s", name);
        if (text_equal(host, name) || text_ends(host, suffix))
            return true;
    }
    return false;
}

char *proxy_for(const json_t *settings, const struct endpoint *endpoint)
{
    const char *proxy = endpoint->port == 80 ? setting(settings, "http_proxy", "HTTP_PROXY") : "";
    if (!*proxy)
        proxy = setting(settings, "https_proxy", "HTTPS_PROXY");
    if (!*proxy)
        proxy = setting(settings, "all_proxy", "ALL_PROXY");
    if (!*proxy || endpoint->transport != TRANSPORT_TCP ||
        is_exempt(setting(settings, "no_proxy", "NO_PROXY"), endpoint->host))
        return NULL;
    return text_format("%s%s", strstr(proxy, "://") ? "" : "http://", proxy);
}

bool proxy_takes_plain_http(const char *proxy, const struct endpoint *endpoint)
{
    return endpoint->port == 80 && text_starts(proxy, "http://");
}

static char *origin(const char *host)
{
    return text_format(strchr(host, ':') ? "http://[%s]" : "http://%s", host);
}

int proxy_connect(const char *proxy, const struct endpoint *endpoint)
{
    if (text_starts(proxy, "https://")) {
        log_line(
            "a proxy that is itself reached over TLS is not supported; use http:// or socks5h://");
        return -1;
    }
    AUTO_FREE char *base = origin(endpoint->host);
    AUTO_FREE char *url = text_format("%s:%u", base, endpoint->port);
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PROXY, proxy);
    curl_easy_setopt(curl, CURLOPT_NOPROXY, "");
    curl_easy_setopt(curl, CURLOPT_HTTPPROXYTUNNEL, (long)!proxy_takes_plain_http(proxy, endpoint));
    curl_easy_setopt(curl, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 30L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_socket_t socket = CURL_SOCKET_BAD;
    const CURLcode result = curl_easy_perform(curl);
    if (result == CURLE_OK)
        curl_easy_getinfo(curl, CURLINFO_ACTIVESOCKET, &socket);
    else
        log_line("the proxy gave no connection to %s:%u: %s", endpoint->host, endpoint->port,
                 curl_easy_strerror(result));
    const int fd = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    curl_easy_cleanup(curl);
    return fd;
}

static void add_credentials(const char *proxy, struct buffer *output)
{
    CURLU *url = curl_url();
    char *user = NULL, *password = NULL;
    curl_url_set(url, CURLUPART_URL, proxy, 0);
    curl_url_get(url, CURLUPART_USER, &user, CURLU_URLDECODE);
    curl_url_get(url, CURLUPART_PASSWORD, &password, CURLU_URLDECODE);
    if (user) {
        AUTO_FREE char *pair = text_format("%s:%s", user, password ? password : "");
        AUTO_FREE char *encoded = memory_new(BASE64_ENCODE_RAW_LENGTH(strlen(pair)) + 1);
        base64_encode_raw(encoded, strlen(pair), (const uint8_t *)pair);
        buffer_printf(output, "Proxy-Authorization: Basic %s\r\n", encoded);
    }
    curl_free(user);
    curl_free(password);
    curl_url_cleanup(url);
}

void proxy_address_request(const char *proxy, const char *host, const struct buffer *head,
                           const char *url, struct buffer *output)
{
    const char *start = head->data + strspn(head->data, "\r\n");
    const char *version = strstr(start, url) + strlen(url);
    const char *fields = strchr(version, '\n') + 1;
    AUTO_FREE char *base = origin(host);
    buffer_printf(output, "%.*s %s%s%.*s", (int)strcspn(start, " "), start, base, url,
                  (int)(fields - version), version);
    add_credentials(proxy, output);
    buffer_add(output, fields, head->length - (size_t)(fields - head->data));
}
