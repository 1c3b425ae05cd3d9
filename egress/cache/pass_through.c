/*
 * podman verifies no certificate on behalf of a mirror that speaks plain HTTP, not even that of the
 * server which takes its login. So a challenge is changed to name the mirror as that server, and
 * this process asks the real one.
 */
#include "egress/cache/pass_through.h"

#include <string.h>
#include <strings.h>

#include "common/http/engine_url.h"
#include "common/protocol/image_mirror.h"
#include "common/text.h"
#include "egress/cache/upstream.h"

struct exchange {
    const struct endpoint *registry;
    const struct cache_request *request;
    struct cache_reply *reply;
};

/* Any other answer is left for podman to get, and to report, by itself. */
static bool is_expected(const struct cache_request *request, unsigned status)
{
    switch (status) {
    case CACHE_STATUS_OK:
        return true;
    case CACHE_STATUS_PARTIAL:
        return request->has_range;
    case CACHE_STATUS_UNAUTHORIZED:
        return request->kind == CACHE_REQUEST_PING;
    case CACHE_STATUS_NOT_FOUND:
        /* podman asks for signatures under tags that need not exist. */
        return request->kind == CACHE_REQUEST_MANIFEST && !cache_request_sha256(request);
    default:
        return false;
    }
}

static void add_field(struct text_list *fields, const char *name, const char *value)
{
    if (value)
        text_list_add_format(fields, "%s: %s", name, value);
}

/* NULL if it is of no known kind. Caller frees. */
static char *own_challenge(const struct endpoint *registry, const char *challenge)
{
    if (strncasecmp(challenge, "Basic", strlen("Basic")) == 0)
        return text_copy("Basic realm=\"registry\"");
    AUTO_FREE char *mirror = image_mirror_of_endpoint(registry);
    AUTO_FREE char *realm = text_format("http://%s" CACHE_TOKEN_PATH, mirror);
    return cache_challenge_with_realm(challenge, realm);
}

static bool on_head(void *context, const struct upstream_head *head)
{
    const struct exchange *exchange = context;
    if (!is_expected(exchange->request, head->status))
        return false;
    AUTO_TEXT_LIST struct text_list fields = {0};
    if (head->status == CACHE_STATUS_UNAUTHORIZED) {
        AUTO_FREE char *challenge =
            head->challenge ? own_challenge(exchange->registry, head->challenge) : NULL;
        if (!challenge)
            return false;
        add_field(&fields, "WWW-Authenticate", challenge);
    }
    add_field(&fields, "Content-Type", head->type);
    add_field(&fields, "Content-Range", head->range);
    add_field(&fields, "Docker-Content-Digest", head->digest);
    cache_reply_begin(exchange->reply, head->status, &fields, head->length);
    return true;
}

static bool on_body(void *context, const char *data, size_t length)
{
    const struct exchange *exchange = context;
    return cache_reply_send(exchange->reply, data, length);
}

static bool pass(struct exchange *exchange, const char *url, const char *form)
{
    const struct upstream_fetch fetch = {.url = url,
                                         .form = form,
                                         .asked = exchange->request,
                                         .with_range = exchange->request->has_range,
                                         .head = on_head,
                                         .body = on_body,
                                         .context = exchange};
    if (!upstream_fetch(&fetch))
        return false;
    cache_reply_end(exchange->reply);
    return true;
}

static bool note_realm(void *context, const struct upstream_head *head)
{
    char **realm = context;
    *realm = head->challenge ? cache_challenge_realm(head->challenge) : NULL;
    return head->length != CACHE_LENGTH_UNKNOWN && head->length <= UINT16_MAX;
}

/* Reading to the end keeps the connection for the next request. */
static bool skip_body(void *context, const char *data, size_t length)
{
    (void)context, (void)data, (void)length;
    return true;
}

/* The registry says where its tokens come from. The guest has no say in that. Caller frees. */
static char *ask_for_realm(const struct exchange *exchange)
{
    char *realm = NULL;
    const struct cache_request ping = {.kind = CACHE_REQUEST_PING,
                                       .agent = exchange->request->agent};
    AUTO_FREE char *url = upstream_url(exchange->registry, &ping);
    upstream_fetch(&(struct upstream_fetch){
        .url = url, .asked = &ping, .head = note_realm, .body = skip_body, .context = &realm});
    return realm;
}

static bool pass_token(struct exchange *exchange)
{
    AUTO_FREE char *realm = ask_for_realm(exchange);
    if (!realm)
        return false;
    AUTO_FREE char *identity = cache_identity_token(exchange->request->authorization);
    if (!identity) {
        AUTO_FREE char *url =
            text_format("%s%c%s", realm, strchr(realm, '?') ? '&' : '?', exchange->request->query);
        return pass(exchange, url, NULL);
    }
    AUTO_ENGINE_URL struct engine_url form = {.query = text_copy(exchange->request->query)};
    engine_url_set(&form, "account", NULL);
    engine_url_set(&form, "grant_type", "refresh_token");
    engine_url_set(&form, "refresh_token", identity);
    engine_url_set(&form, "client_id", "yard");
    return pass(exchange, realm, form.query);
}

bool pass_through_serve(const struct endpoint *registry, const struct cache_request *request,
                        struct cache_reply *reply)
{
    struct exchange exchange = {registry, request, reply};
    if (request->kind == CACHE_REQUEST_TOKEN)
        return pass_token(&exchange);
    AUTO_FREE char *url = upstream_url(registry, request);
    return pass(&exchange, url, NULL);
}
