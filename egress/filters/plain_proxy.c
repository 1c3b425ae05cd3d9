/*
 * Addresses each HTTP request to an upstream proxy that takes requests in place of a tunnel. Such a
 * proxy goes where a request says, so only the checked destination may be named.
 *
 * Proxies drop a request's wish to upgrade, which a WebSocket needs. So a connection that begins
 * with one asks for a tunnel after all, as browsers and curl do.
 */
#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>

#include "common/http/http_reader.h"
#include "common/text.h"
#include "egress/broker/base64.h"
#include "egress/filters/filter.h"
#include "egress/net/proxy.h"
#include "egress/supervisor/verdicts.h"

enum {
    HELD_LIMIT = 128 * 1024,
    STATUS_SWITCHING = 101,
    STATUS_LOGIN_REQUIRED = 407,
};

enum phase {
    PHASE_FIRST_REQUEST,
    PHASE_REQUESTS,
    PHASE_TUNNEL_ASKED,
    PHASE_TUNNEL,
};

struct state {
    enum phase phase;
    struct http_reader http;
    bool reply_due;            /* the proxy's next bytes begin its reply to a request */
    struct buffer held, reply; /* the guest's bytes and the proxy's, while a tunnel is asked for */
};

static bool applies(const struct filter_target *target)
{
    return target->plain_proxy != NULL;
}

static enum filter_result open_filter(struct filter *filter)
{
    filter->state = memory_new(sizeof(struct state));
    return FILTER_PASS;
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
        AUTO_FREE char *encoded = base64_of_text(pair);
        buffer_printf(output, "Proxy-Authorization: Basic %s\r\n", encoded);
    }
    curl_free(user);
    curl_free(password);
    curl_url_cleanup(url);
}

static bool send_head(struct filter *filter, const struct http_reader *http)
{
    const struct buffer *head = &http->head;
    const char *path = buffer_text(&http->url);
    /* TRACE would hand the proxy's credentials back to the guest. */
    if (path[0] != '/' || text_equal(http->method, "TRACE") || strlen(head->data) != head->length)
        return false;
    const char *start = head->data + strspn(head->data, "\r\n");
    const char *version = strstr(start, path) + strlen(path);
    const char *fields = strchr(version, '\n') + 1;
    AUTO_FREE char *host = proxy_url_host(filter->target->endpoint.host);
    AUTO_BUFFER struct buffer output = {0};
    buffer_printf(&output, "%.*s http://%s%s", (int)strcspn(start, " "), start, host, path);
    buffer_add(&output, version, (size_t)(fields - version));
    add_credentials(filter->target->plain_proxy, &output);
    buffer_add_text(&output, fields);
    filter_send(filter, FILTER_TO_SERVER, output.data, output.length);
    return true;
}

/* Some clients offer HTTP/2 with every request, and do just as well without it. */
static bool needs_tunnel(const struct state *state)
{
    const struct http_reader *http = &state->http;
    if (state->phase != PHASE_FIRST_REQUEST || !http->upgrade ||
        text_equal(http->method, "CONNECT"))
        return false;
    return !strcasestr(http->head.data, "\nupgrade: h2c");
}

static void ask_for_tunnel(struct filter *filter)
{
    struct state *state = filter->state;
    AUTO_FREE char *host = proxy_url_host(filter->target->endpoint.host);
    AUTO_FREE char *authority = text_format("%s:%u", host, filter->target->endpoint.port);
    AUTO_BUFFER struct buffer request = {0};
    buffer_printf(&request, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n", authority, authority);
    add_credentials(filter->target->plain_proxy, &request);
    buffer_add_text(&request, "\r\n");
    filter_send(filter, FILTER_TO_SERVER, request.data, request.length);
    buffer_add(&state->held, state->http.head.data, state->http.head.length);
    state->phase = PHASE_TUNNEL_ASKED;
}

static bool pass_head(struct filter *filter)
{
    struct state *state = filter->state;
    if (needs_tunnel(state)) {
        ask_for_tunnel(filter);
        return true;
    }
    state->phase = PHASE_REQUESTS;
    state->reply_due = true;
    return send_head(filter, &state->http);
}

static enum filter_result to_server(struct filter *filter, const char *data, size_t length)
{
    struct state *state = filter->state;
    struct http_reader *http = &state->http;
    for (size_t used; length && state->phase <= PHASE_REQUESTS; data += used, length -= used) {
        const enum http_piece piece = http_reader_feed(http, data, length, &used);
        if (piece == HTTP_NOT_HTTP)
            return FILTER_REFUSE;
        if (piece == HTTP_WHOLE_HEAD && !pass_head(filter))
            return FILTER_REFUSE;
        if (piece == HTTP_BODY)
            filter_send(filter, FILTER_TO_SERVER, data, used);
        if (http->complete)
            http_reader_free(http);
    }
    if (state->phase == PHASE_TUNNEL_ASKED)
        buffer_add(&state->held, data, length);
    else
        filter_send(filter, FILTER_TO_SERVER, data, length);
    return state->held.length > HELD_LIMIT ? FILTER_REFUSE : FILTER_PASS;
}

/* Of a reply that begins "HTTP/1.1 200", or else 0. */
static long status_of(const char *data, size_t length)
{
    const size_t start = strlen("HTTP/1.1 "), digits = 3;
    if (length < start + digits)
        return 0;
    AUTO_FREE char *line = text_slice(data, start + digits);
    return text_starts(line, "HTTP/1.") ? strtol(line + start, NULL, 10) : 0;
}

static enum filter_result await_tunnel(struct filter *filter, const char *data, size_t length)
{
    static const char blank_line[] = "\r\n\r\n";
    struct state *state = filter->state;
    struct buffer *reply = &state->reply;
    buffer_add(reply, data, length);
    const char *head_end = strstr(reply->data, blank_line);
    if (!head_end && reply->length <= HELD_LIMIT)
        return FILTER_PASS;
    const long status = status_of(reply->data, reply->length);
    if (!head_end || status / 100 != 2) {
        verdicts_note(&filter->target->endpoint, proxy_verdict_of_status(status));
        return FILTER_REFUSE;
    }
    state->phase = PHASE_TUNNEL;
    buffer_drop(reply, (size_t)(head_end - reply->data) + strlen(blank_line));
    filter_send(filter, FILTER_TO_SERVER, state->held.data, state->held.length);
    filter_send(filter, FILTER_TO_GUEST, reply->data, reply->length);
    buffer_free(&state->held);
    buffer_free(reply);
    return FILTER_PASS;
}

static enum filter_result to_guest(struct filter *filter, const char *data, size_t length)
{
    struct state *state = filter->state;
    if (state->phase == PHASE_TUNNEL_ASKED)
        return await_tunnel(filter, data, length);
    const long status = state->reply_due ? status_of(data, length) : 0;
    state->reply_due = false;
    /* The checks of each request's site would end, while the proxy might go on taking requests. */
    if (status == STATUS_SWITCHING)
        return FILTER_REFUSE;
    if (status == STATUS_LOGIN_REQUIRED)
        verdicts_note(&filter->target->endpoint, VERDICT_PROXY_LOGIN);
    filter_send(filter, FILTER_TO_GUEST, data, length);
    return FILTER_PASS;
}

static void close_filter(struct filter *filter)
{
    struct state *state = filter->state;
    if (!state)
        return;
    http_reader_free(&state->http);
    buffer_free(&state->held);
    buffer_free(&state->reply);
    free(state);
}

const struct filter_kind plain_proxy_filter = {
    .applies = applies,
    .open = open_filter,
    .bytes = {[FILTER_TO_SERVER] = to_server, [FILTER_TO_GUEST] = to_guest},
    .close = close_filter,
};
