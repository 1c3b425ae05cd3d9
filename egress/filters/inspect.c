#include "egress/filters/inspect.h"

#include <stdlib.h>
#include <string.h>

#include "common/http/http_reader.h"
#include "common/text.h"
#include "egress/net/client_hello.h"

enum phase {
    PHASE_FIRST_BYTE,
    PHASE_TLS,
    PHASE_HTTP,
    PHASE_PASSING,
};

struct inspector {
    bool on_web_port;
    inspector_judge *permits;
    void *context;
    enum phase phase;
    struct buffer hello;
    struct http_reader http;
    size_t passed_early; /* of the bytes that `hello` or the first head holds */
    bool saw_request, upgrade_asked;
};

struct inspector *inspector_new(uint16_t port, inspector_judge *permits, void *context)
{
    struct inspector *inspector = memory_new(sizeof(*inspector));
    *inspector = (struct inspector){
        .on_web_port = port == 80 || port == 443, .permits = permits, .context = context};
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

bool inspector_is_done(const struct inspector *inspector)
{
    return inspector->phase == PHASE_PASSING;
}

static bool permits_unreadable(const struct inspector *inspector)
{
    return inspector->permits(inspector->context, NULL);
}

static bool permits_nameless(const struct inspector *inspector)
{
    return !inspector->on_web_port || inspector->permits(inspector->context, "");
}

/* Passes held bytes up to `length`, and keeps them too. */
static void pass_early(struct inspector *inspector, const struct buffer *held, size_t length,
                       struct buffer *output)
{
    const size_t passed = inspector->passed_early;
    buffer_add(output, buffer_text(held) + passed, length - passed);
    inspector->passed_early = length;
}

static void pass_held(struct inspector *inspector, const struct buffer *held, struct buffer *output)
{
    pass_early(inspector, held, held->length, output);
    inspector->passed_early = 0;
}

static bool permits_hello(const struct inspector *inspector, enum client_hello_result result,
                          const char *name)
{
    if (result == CLIENT_HELLO_NAMED)
        return inspector->permits(inspector->context, name);
    if (result == CLIENT_HELLO_NAMELESS)
        return permits_nameless(inspector);
    return permits_unreadable(inspector);
}

static bool feed_tls(struct inspector *inspector, const char *data, size_t length,
                     struct buffer *output)
{
    struct buffer *hello = &inspector->hello;
    buffer_add(hello, data, length);
    if (inspector->on_web_port || client_hello_may_begin(hello)) {
        if (!inspector->on_web_port && hello->length < CLIENT_HELLO_TELLING_BYTES) {
            pass_early(inspector, hello, hello->length, output);
            return true;
        }
        struct client_hello asked;
        const enum client_hello_result result = client_hello_read(hello, &asked);
        if (result == CLIENT_HELLO_PARTIAL)
            return true;
        if (!permits_hello(inspector, result, asked.name))
            return false;
    }
    pass_held(inspector, hello, output);
    buffer_free(hello);
    inspector->phase = PHASE_PASSING;
    return true;
}

static bool permits_authority(const struct inspector *inspector, const char *authority,
                              size_t length)
{
    AUTO_FREE char *text = text_trim(text_slice(authority, length));
    if (strchr(text, '@'))
        return permits_unreadable(inspector);
    const bool bracketed = *text == '[';
    char *start = bracketed ? text + 1 : text;
    start[strcspn(start, bracketed ? "]" : ":")] = '\0';
    char host[HOST_NAME_SIZE];
    if (!endpoint_clean_host(start, host))
        return permits_unreadable(inspector);
    return inspector->permits(inspector->context, host);
}

static bool names_a_site(const char *url)
{
    return url[0] != '/' && url[0] != '*';
}

static bool permits_url(const struct inspector *inspector, const char *url)
{
    if (!names_a_site(url))
        return true;
    const char *scheme_end = strstr(url, "://");
    const char *authority = scheme_end ? scheme_end + strlen("://") : url;
    return permits_authority(inspector, authority, strcspn(authority, "/?#"));
}

static bool permits_host_field(const struct inspector *inspector)
{
    const struct http_reader *http = &inspector->http;
    if (http->host_count == 0)
        return names_a_site(buffer_text(&http->url)) || permits_nameless(inspector);
    if (http->host_count > 1)
        return permits_unreadable(inspector);
    return permits_authority(inspector, buffer_text(&http->host), http->host.length);
}

static bool pass_head(struct inspector *inspector, struct buffer *output)
{
    const struct http_reader *http = &inspector->http;
    if (strlen(http->head.data) != http->head.length)
        return false;
    if (!permits_host_field(inspector))
        return false;
    if (!permits_url(inspector, buffer_text(&http->url)))
        return false;
    inspector->saw_request = true;
    inspector->upgrade_asked = http->upgrade;
    pass_held(inspector, &http->head, output);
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
    if (inspector->upgrade_asked && length >= strlen(consent) &&
        memcmp(data, consent, strlen(consent)) == 0)
        inspector->phase = PHASE_PASSING;
    inspector->upgrade_asked = false;
}

static bool pass_other(struct inspector *inspector, const char *data, size_t length,
                       struct buffer *output)
{
    const struct buffer *held = &inspector->http.head;
    const bool ssh = !inspector->saw_request && !held->length && is_ssh_greeting(data, length);
    const bool expected = ssh || (!inspector->saw_request && !inspector->on_web_port);
    if (!expected && !permits_unreadable(inspector))
        return false;
    if (!inspector->http.head_done)
        pass_held(inspector, held, output);
    buffer_add(output, data, length);
    inspector->phase = PHASE_PASSING;
    return true;
}

/* Redis and memcached take lines such as "GET key", and would wait for the rest in vain. */
static bool is_line_protocol(const struct inspector *inspector)
{
    const char *head = buffer_text(&inspector->http.head);
    if (inspector->saw_request || inspector->on_web_port)
        return false;
    return strchr(head, '\n') && !strstr(head, " HTTP/");
}

static bool feed_http(struct inspector *inspector, const char *data, size_t length,
                      struct buffer *output)
{
    struct http_reader *http = &inspector->http;
    for (size_t used; length; data += used, length -= used) {
        const enum http_piece piece = http_reader_feed(http, data, length, &used);
        if (piece == HTTP_NOT_HTTP || (piece == HTTP_PARTIAL_HEAD && is_line_protocol(inspector)))
            return pass_other(inspector, data + used, length - used, output);
        if (piece == HTTP_WHOLE_HEAD && !pass_head(inspector, output))
            return false;
        if (piece == HTTP_BODY)
            buffer_add(output, data, used);
        if (http->complete)
            http_reader_free(http);
    }
    /* So far it has only a word that could be the start of a method. */
    if (!inspector->on_web_port && !inspector->saw_request &&
        !strchr(buffer_text(&http->head), ' '))
        pass_early(inspector, &http->head, http->head.length, output);
    return true;
}

bool inspector_feed(struct inspector *inspector, const char *data, size_t length,
                    struct buffer *output)
{
    if (inspector->phase == PHASE_FIRST_BYTE && length)
        inspector->phase = data[0] == CLIENT_HELLO_FIRST_BYTE ? PHASE_TLS : PHASE_HTTP;
    if (inspector->phase == PHASE_TLS)
        return feed_tls(inspector, data, length, output);
    if (inspector->phase == PHASE_HTTP)
        return feed_http(inspector, data, length, output);
    buffer_add(output, data, length);
    return true;
}
