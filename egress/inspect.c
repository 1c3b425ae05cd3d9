#include "egress/inspect.h"

#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "common/http/http_reader.h"
#include "egress/proxy.h"
#include "egress/server_name.h"

enum phase {
    PHASE_FIRST_BYTE,
    PHASE_TLS,
    PHASE_HTTP,
    PHASE_PASSING,
};

struct inspector {
    const struct endpoint *endpoint;
    const char *proxy;
    inspector_judge *permits;
    void *context;
    enum phase phase;
    struct buffer hello;
    struct http_reader http;
    bool saw_request, upgrade_asked;
};

struct inspector *inspector_new(const struct endpoint *endpoint, const char *proxy,
                                inspector_judge *permits, void *context)
{
    struct inspector *inspector = memory_new(sizeof(*inspector));
    *inspector = (struct inspector){
        .endpoint = endpoint, .proxy = proxy, .permits = permits, .context = context};
    return inspector;
}

void inspector_free(struct inspector *inspector)
{
    if (!inspector)
        return;
    buffer_free(&inspector->hello);
    http_reader_free(&inspector->http);
    free(inspector);
}

static bool is_web_port(const struct inspector *inspector)
{
    return inspector->endpoint->port == 80 || inspector->endpoint->port == 443;
}

static bool feed_tls(struct inspector *inspector, const char *data, size_t length,
                     struct buffer *output)
{
    char name[HOST_NAME_SIZE];
    buffer_add(&inspector->hello, data, length);
    const enum server_name_result result = server_name_read(&inspector->hello, name);
    if (result == SERVER_NAME_PARTIAL)
        return true;
    if (result != SERVER_NAME_ABSENT &&
        !inspector->permits(inspector->context, result == SERVER_NAME_FOUND ? name : NULL))
        return false;
    buffer_add(output, inspector->hello.data, inspector->hello.length);
    buffer_free(&inspector->hello);
    inspector->phase = PHASE_PASSING;
    return true;
}

static bool permits_authority(const struct inspector *inspector, const char *authority,
                              size_t length)
{
    AUTO_FREE char *text = text_trim(text_slice(authority, length));
    char *start = text + (*text == '['), host[HOST_NAME_SIZE];
    const bool has_user = strchr(text, '@');
    start[strcspn(start, *text == '[' ? "]" : ":")] = '\0';
    return inspector->permits(inspector->context,
                              !has_user && endpoint_clean_host(start, host) ? host : NULL);
}

static bool pass_head(struct inspector *inspector, struct buffer *output)
{
    const struct http_reader *http = &inspector->http;
    const char *url = buffer_text(&http->url),
               *scheme_end = url[0] == '/' ? NULL : strstr(url, "://");
    const char *authority = scheme_end ? scheme_end + strlen("://") : url;
    if (strlen(http->head.data) != http->head.length)
        return false;
    if (http->host_count > 1 && !inspector->permits(inspector->context, NULL))
        return false;
    if (http->host_count == 1 &&
        !permits_authority(inspector, buffer_text(&http->host), http->host.length))
        return false;
    if (url[0] != '/' && url[0] != '*' &&
        !permits_authority(inspector, authority, strcspn(authority, "/?#")))
        return false;
    inspector->saw_request = true;
    inspector->upgrade_asked = http->upgrade;
    if (!inspector->proxy) {
        buffer_add(output, http->head.data, http->head.length);
        return true;
    }
    /* The proxy goes where the request says, so only the checked destination may be named. TRACE
     * would hand the proxy's credentials back to the guest. */
    if (url[0] != '/' || text_equal(http->method, "TRACE"))
        return false;
    proxy_address_request(inspector->proxy, inspector->endpoint->host, &http->head, url, output);
    return true;
}

/* A whole line that no web server would take for a request. */
static bool is_ssh_greeting(const char *data, size_t length)
{
    const char *end = memchr(data, '\n', length);
    AUTO_FREE char *line = text_slice(data, end ? (size_t)(end - data) : 0);
    return text_starts(line, "SSH-2.0-") && data + strlen(line) == end &&
           !strcasestr(line, "HTTP/");
}

void inspector_overhear(struct inspector *inspector, const char *data, size_t length)
{
    static const char consent[] = "HTTP/1.1 101 ";
    if (inspector->upgrade_asked && !inspector->proxy && length >= strlen(consent) &&
        memcmp(data, consent, strlen(consent)) == 0)
        inspector->phase = PHASE_PASSING;
    inspector->upgrade_asked = false;
}

static bool pass_other(struct inspector *inspector, const char *data, size_t length,
                       struct buffer *output)
{
    const struct buffer *held = &inspector->http.head;
    const bool ssh = !inspector->saw_request && !held->length && is_ssh_greeting(data, length);
    const bool expected = ssh || (!inspector->saw_request && !is_web_port(inspector));
    if (inspector->proxy || (!expected && !inspector->permits(inspector->context, NULL)))
        return false;
    if (!inspector->http.head_done)
        buffer_add(output, held->data, held->length);
    buffer_add(output, data, length);
    inspector->phase = PHASE_PASSING;
    return true;
}

static bool feed_http(struct inspector *inspector, const char *data, size_t length,
                      struct buffer *output)
{
    struct http_reader *http = &inspector->http;
    for (size_t used; length; data += used, length -= used) {
        const enum http_piece piece = http_reader_feed(http, data, length, &used);
        /* Redis and memcached take lines such as "GET key", and would wait for the rest in vain. */
        const bool line_protocol =
            piece == HTTP_PARTIAL_HEAD && !inspector->saw_request && !is_web_port(inspector) &&
            strchr(buffer_text(&http->head), '\n') && !strstr(http->head.data, " HTTP/");
        if (piece == HTTP_NOT_HTTP || line_protocol)
            return pass_other(inspector, data + used, length - used, output);
        if (piece == HTTP_WHOLE_HEAD && !pass_head(inspector, output))
            return false;
        if (piece == HTTP_BODY)
            buffer_add(output, data, used);
        if (http->complete)
            http_reader_free(http);
    }
    return true;
}

bool inspector_feed(struct inspector *inspector, const char *data, size_t length,
                    struct buffer *output)
{
    enum {
        TLS_HANDSHAKE = 22
    };
    if (inspector->phase == PHASE_FIRST_BYTE && length)
        inspector->phase = data[0] == TLS_HANDSHAKE && !inspector->proxy ? PHASE_TLS : PHASE_HTTP;
    if (inspector->phase == PHASE_TLS)
        return feed_tls(inspector, data, length, output);
    if (inspector->phase == PHASE_HTTP)
        return feed_http(inspector, data, length, output);
    buffer_add(output, data, length);
    return true;
}
