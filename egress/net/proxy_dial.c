/*
 * libcurl speaks the proxies' protocols, driven by the loop. It cannot look names up in this
 * process, so it is told the addresses beforehand.
 */
#include "egress/net/proxy_dial.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/buffer.h"
#include "common/loop/loop.h"
#include "common/loop/socket_wait.h"
#include "common/text.h"
#include "egress/net/proxy.h"
#include "egress/resolver/resolver.h"

enum {
    DEFAULT_PROXY_PORT = 1080,
    SOCKET_LIMIT = 8,
};

struct proxy_dial {
    const char *proxy;
    const struct endpoint *endpoint;
    const struct resolver_addresses *addresses;
    struct endpoint proxy_endpoint;
    struct resolver_query *query;
    const char *problem; /* found before libcurl was asked */

    CURLM *multi;
    CURL *transfer;
    struct curl_slist *known_hosts;
    struct timer *timer;
    struct polled {
        curl_socket_t fd;
        struct socket_wait *wait; /* NULL if the place is free */
    } sockets[SOCKET_LIMIT];

    dial_done *done;
    void *context;
};

void proxy_dial_cancel(struct proxy_dial *dial)
{
    if (!dial)
        return;
    resolver_cancel(dial->query);
    for (size_t i = 0; i < SOCKET_LIMIT; i++)
        socket_wait_free(dial->sockets[i].wait);
    if (dial->multi) {
        curl_multi_setopt(dial->multi, CURLMOPT_SOCKETFUNCTION, NULL);
        curl_multi_remove_handle(dial->multi, dial->transfer);
        curl_easy_cleanup(dial->transfer);
        curl_multi_cleanup(dial->multi);
    }
    curl_slist_free_all(dial->known_hosts);
    timer_free(dial->timer);
    free(dial);
}

static void conclude(struct proxy_dial *dial, const struct dial_result *result)
{
    dial_done *done = dial->done;
    void *context = dial->context;
    proxy_dial_cancel(dial);
    done(context, result);
}

static void fail(struct proxy_dial *dial, enum policy_verdict verdict, const char *reason)
{
    fprintf(stderr, "the proxy gave no connection to %s:%u: %s\n", dial->endpoint->host,
            dial->endpoint->port, reason);
    conclude(dial, &(struct dial_result){.outcome = CONNECT_REFUSED, .fd = -1, .verdict = verdict});
}

static enum policy_verdict verdict_of_socks(CURLproxycode problem)
{
    switch (problem) {
    case CURLPX_NO_AUTH:
    case CURLPX_USER_REJECTED:
        return VERDICT_PROXY_LOGIN;
    case CURLPX_REPLY_NOT_ALLOWED:
    case CURLPX_REQUEST_FAILED:
        return VERDICT_PROXY_REFUSED;
    default:
        return VERDICT_PROXY_FAILED;
    }
}

static enum policy_verdict verdict_of_failure(CURL *transfer)
{
    long status = 0, socks_problem = CURLPX_OK;
    curl_easy_getinfo(transfer, CURLINFO_HTTP_CONNECTCODE, &status);
    curl_easy_getinfo(transfer, CURLINFO_PROXY_ERROR, &socks_problem);
    if (status)
        return proxy_verdict_of_status(status);
    if (socks_problem != CURLPX_OK)
        return verdict_of_socks((CURLproxycode)socks_problem);
    return VERDICT_PROXY_UNREACHABLE;
}

static void advance(struct proxy_dial *dial, curl_socket_t fd, int events)
{
    int count;
    curl_multi_socket_action(dial->multi, fd, events, &count);
    const CURLMsg *end = curl_multi_info_read(dial->multi, &count);
    if (!end)
        return;
    if (end->data.result != CURLE_OK) {
        fail(dial, verdict_of_failure(dial->transfer), curl_easy_strerror(end->data.result));
        return;
    }
    curl_socket_t tunnel = CURL_SOCKET_BAD;
    curl_easy_getinfo(dial->transfer, CURLINFO_ACTIVESOCKET, &tunnel);
    struct dial_result result = {.outcome = CONNECT_DONE, .fd = fcntl(tunnel, F_DUPFD_CLOEXEC, 0)};
    if (result.fd < 0) {
        result.outcome = CONNECT_BUSY;
        result.verdict = VERDICT_CONNECTION_LIMIT;
    }
    conclude(dial, &result);
}

static void on_timer(void *context)
{
    struct proxy_dial *dial = context;
    if (dial->problem)
        fail(dial, VERDICT_PROXY_UNREACHABLE, dial->problem);
    else
        advance(dial, CURL_SOCKET_TIMEOUT, 0);
}

static void on_socket(void *context, int fd, int events)
{
    int ready = CURL_CSELECT_ERR;
    if (events >= 0) {
        ready = events & UV_READABLE ? CURL_CSELECT_IN : 0;
        ready |= events & UV_WRITABLE ? CURL_CSELECT_OUT : 0;
    }
    advance(context, fd, ready);
}

/* The socket's place, or else a free one, or else NULL. */
static struct polled *place_for(struct proxy_dial *dial, curl_socket_t fd)
{
    struct polled *spare = NULL;
    for (struct polled *place = dial->sockets; place < dial->sockets + SOCKET_LIMIT; place++) {
        if (!place->wait)
            spare = place;
        else if (place->fd == fd)
            return place;
    }
    return spare;
}

static int set_socket(CURL *transfer, curl_socket_t fd, int wanted, void *context, void *unused)
{
    (void)transfer, (void)unused;
    struct polled *place = place_for(context, fd);
    if (!place)
        return 0;
    if (wanted == CURL_POLL_REMOVE) {
        socket_wait_free(place->wait);
        place->wait = NULL;
        return 0;
    }
    if (!place->wait)
        *place = (struct polled){fd, socket_wait_new(fd, on_socket, context)};
    const int readable = wanted & CURL_POLL_IN ? UV_READABLE : 0;
    const int writable = wanted & CURL_POLL_OUT ? UV_WRITABLE : 0;
    socket_wait_for(place->wait, readable | writable);
    return 0;
}

static int set_timer(CURLM *multi, long milliseconds, void *context)
{
    (void)multi;
    const struct proxy_dial *dial = context;
    if (milliseconds < 0)
        timer_cancel(dial->timer);
    else
        timer_set(dial->timer, (uint64_t)milliseconds);
    return 0;
}

static void add_known_host(struct proxy_dial *dial, const struct endpoint *endpoint,
                           const struct resolver_addresses *addresses)
{
    struct address literal;
    if (addresses->count == 0 || address_parse(endpoint->host, &literal))
        return;
    AUTO_BUFFER struct buffer entry = {0};
    buffer_printf(&entry, "%s:%u", endpoint->host, endpoint->port);
    for (size_t i = 0; i < addresses->count; i++) {
        const struct address *address = &addresses->items[i].address;
        buffer_add_text(&entry, i ? "," : ":");
        buffer_printf(&entry, address_is_v4(address) ? "%s" : "[%s]", address_text(address).text);
    }
    dial->known_hosts = curl_slist_append(dial->known_hosts, entry.data);
}

static void start_transfer(struct proxy_dial *dial)
{
    AUTO_FREE char *host = proxy_url_host(dial->endpoint->host);
    AUTO_FREE char *url = text_format("http://%s:%u", host, dial->endpoint->port);
    const bool plain = proxy_takes_plain_http(dial->proxy, dial->endpoint);
    dial->transfer = curl_easy_init();
    dial->multi = dial->transfer ? curl_multi_init() : NULL;
    if (!dial->multi) {
        curl_easy_cleanup(dial->transfer);
        fail(dial, VERDICT_PROXY_UNREACHABLE, "libcurl cannot be set up");
        return;
    }
    curl_easy_setopt(dial->transfer, CURLOPT_URL, url);
    curl_easy_setopt(dial->transfer, CURLOPT_PROXY, dial->proxy);
    curl_easy_setopt(dial->transfer, CURLOPT_NOPROXY, "");
    curl_easy_setopt(dial->transfer, CURLOPT_RESOLVE, dial->known_hosts);
    curl_easy_setopt(dial->transfer, CURLOPT_HTTPPROXYTUNNEL, (long)!plain);
    curl_easy_setopt(dial->transfer, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(dial->transfer, CURLOPT_CONNECTTIMEOUT_MS, (long)DIAL_TIMEOUT_MS);
    curl_easy_setopt(dial->transfer, CURLOPT_NOSIGNAL, 1L);
    curl_multi_setopt(dial->multi, CURLMOPT_SOCKETFUNCTION, set_socket);
    curl_multi_setopt(dial->multi, CURLMOPT_SOCKETDATA, dial);
    curl_multi_setopt(dial->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(dial->multi, CURLMOPT_TIMERDATA, dial);
    curl_multi_add_handle(dial->multi, dial->transfer);
}

static void on_proxy_found(void *context, const struct resolver_answer *answer)
{
    struct proxy_dial *dial = context;
    dial->query = NULL;
    if (answer->addresses.count == 0) {
        fail(dial, VERDICT_PROXY_UNREACHABLE, "the proxy's own name cannot be looked up");
        return;
    }
    add_known_host(dial, &dial->proxy_endpoint, &answer->addresses);
    add_known_host(dial, dial->endpoint, dial->addresses);
    start_transfer(dial);
}

static bool locate_proxy(const char *proxy, struct endpoint *endpoint)
{
    CURLU *url = curl_url();
    char *host = NULL, *port = NULL;
    curl_url_set(url, CURLUPART_URL, proxy, CURLU_NON_SUPPORT_SCHEME);
    curl_url_get(url, CURLUPART_HOST, &host, 0);
    curl_url_get(url, CURLUPART_PORT, &port, 0);
    uint64_t number = DEFAULT_PROXY_PORT;
    if (port)
        text_to_number(port, UINT16_MAX, &number);
    endpoint->port = (uint16_t)number;

    bool located = false;
    if (host) {
        /* An IPv6 address is in brackets. */
        host[strcspn(host, "]")] = '\0';
        located = endpoint_clean_host(host + strspn(host, "["), endpoint->host);
    }
    curl_free(host);
    curl_free(port);
    curl_url_cleanup(url);
    return located;
}

struct proxy_dial *proxy_dial_start(const char *proxy, const struct endpoint *endpoint,
                                    const struct resolver_addresses *addresses, dial_done *done,
                                    void *context)
{
    struct proxy_dial *dial = memory_new(sizeof(*dial));
    *dial = (struct proxy_dial){
        .proxy = proxy,
        .endpoint = endpoint,
        .addresses = addresses,
        .timer = timer_new(on_timer, dial),
        .done = done,
        .context = context,
    };
    if (text_starts(proxy, "https://"))
        dial->problem = "a proxy that is itself reached over TLS is not supported; use http:// or "
                        "socks5h://";
    else if (!locate_proxy(proxy, &dial->proxy_endpoint))
        dial->problem = "the proxy's URL has no valid host";

    if (dial->problem)
        timer_set(dial->timer, 0);
    else
        dial->query =
            resolver_ask(RESOLVER_ADDRESSES, dial->proxy_endpoint.host, on_proxy_found, dial);
    return dial;
}
