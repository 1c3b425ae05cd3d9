#include "egress/broker/review.h"

#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "egress/broker/swap.h"
#include "egress/supervisor/secret_uses.h"
#include "egress/supervisor/verdicts.h"
#include "model/http_path.h"

static bool names_endpoint(const char *authority, const struct endpoint *endpoint)
{
    AUTO_FREE char *name = text_slice(authority, strcspn(authority, ":"));
    const char *colon = strchr(authority, ':');
    char host[HOST_NAME_SIZE];
    uint64_t port = endpoint->port;
    if (!endpoint_clean_name(name, host) ||
        (colon && !text_to_number(colon + 1, UINT16_MAX, &port)))
        return false;
    return text_equal(host, endpoint->host) && port == endpoint->port;
}

/* One server may have many sites, and would hand the request to the one that it names. */
static bool check_host(const struct endpoint *endpoint, struct head *request,
                       struct refusal *refusal)
{
    for (size_t i = 0; i < request->count; i++) {
        const struct field *field = &request->fields[i];
        if (strcasecmp(field->name, "host") == 0 && !names_endpoint(field->value, endpoint))
            return refusal_set(refusal, REFUSAL_MISDIRECTED,
                               "this connection leads to %s:%u, so it cannot carry a request for "
                               "the host \"%.300s\"",
                               endpoint->host, endpoint->port, field->value);
    }
    if (head_count(request, "host") != 1)
        return refusal_set(refusal, REFUSAL_MALFORMED, "a request needs exactly one Host");
    return true;
}

static bool is_origin_form(const char *target)
{
    for (const unsigned char *at = (const unsigned char *)target; *at; at++)
        if (*at <= ' ' || *at == 0x7f || *at == '#')
            return false;
    return target[0] == '/';
}

static bool check_target(const struct head *request, struct refusal *refusal)
{
    if (strcasecmp(request->method, "CONNECT") == 0 || !is_origin_form(request->target))
        return refusal_set(refusal, REFUSAL_MALFORMED,
                           "a request to this host must ask for a path that starts with a slash");
    return true;
}

static bool is_named(const struct field *field, const char *name)
{
    AUTO_FREE char *dashed = text_copy(field->name);
    for (char *at = dashed; (at = strchr(at, '_'));)
        *at = '-';
    return strcasecmp(dashed, name) == 0;
}

/* With these, some servers do something else than the request's first line says. */
static const char *find_override(const struct head *request)
{
    static const char *const names[] = {"x-http-method-override",
                                        "x-http-method",
                                        "x-method-override",
                                        "x-original-url",
                                        "x-rewrite-url",
                                        "x-forwarded-host",
                                        "x-host",
                                        "forwarded"};
    for (size_t i = 0; i < request->count; i++)
        for (size_t j = 0; j < COUNT_OF(names); j++)
            if (is_named(&request->fields[i], names[j]))
                return names[j];
    return NULL;
}

static char *list_rules(const struct http_rules *rules, const struct endpoint *endpoint)
{
    struct buffer list = {0};
    for (size_t i = 0; i < rules->count; i++) {
        AUTO_FREE char *rule = http_rule_text(&rules->items[i]);
        if (http_rule_narrows(&rules->items[i], endpoint))
            buffer_printf(&list, "\n  %s", rule);
    }
    return buffer_take(&list);
}

static bool check_rules(const struct filter_target *target, const struct head *request,
                        struct refusal *refusal)
{
    const struct http_rules *rules = &target->rules->broker.http;
    const struct endpoint *endpoint = &target->endpoint;
    if (!http_rules_narrow(rules, endpoint))
        return true;
    AUTO_FREE char *path = text_slice(request->target, strcspn(request->target, "?"));
    const char *override = find_override(request);
    if (!override && http_rules_permit(rules, endpoint, request->method, path))
        return true;

    AUTO_BUFFER struct buffer cause = {0};
    if (override)
        buffer_printf(&cause, " The header %s could change what it means.", override);
    else if (http_path_problem(path))
        buffer_printf(&cause, " Its path is ambiguous: %s.", http_path_problem(path));
    AUTO_FREE char *list = list_rules(rules, endpoint);
    return refusal_set(refusal, REFUSAL_FORBIDDEN,
                       "network.http refuses %.40s %.300s.%s The rules for %s permit only:%s",
                       request->method, path, buffer_text(&cause), endpoint->host, list);
}

static bool put_secret(const struct secret *secret, struct head *request, struct redactor *redactor,
                       struct text_list *used, struct refusal *refusal)
{
    for (size_t i = 0; i < request->count; i++) {
        const enum swap_result result = swap_field(secret, &request->fields[i], redactor);
        if (result == SWAP_DONE)
            text_list_add_once(used, secret->name);
        if (result == SWAP_NO_VALUE)
            return refusal_set(refusal, REFUSAL_NO_SECRET,
                               "the value of the secret %s could not be read, so this request was "
                               "not sent; on the host, `yard up` tries again and says why",
                               secret->name);
    }
    return true;
}

/* A host may repeat a value that an earlier request brought, so every response is searched. */
static bool put_secrets(const struct link *link, struct head *request, struct redactor *redactor,
                        struct refusal *refusal)
{
    const struct secret_list *secrets = &link->target->rules->broker.secrets;
    const struct endpoint *endpoint = &link->target->endpoint;
    AUTO_TEXT_LIST struct text_list used = {0};
    for (size_t i = 0; i < secrets->count; i++) {
        const struct secret *secret = &secrets->items[i];
        if (!secret_may_go_to(secret, endpoint))
            continue;
        if (secret->value)
            redactor_add_secret(redactor, secret->value, secret->placeholder);
        if (link->is_verified && !put_secret(secret, request, redactor, &used, refusal))
            return false;
    }
    for (size_t i = 0; i < used.count; i++)
        secret_uses_note(used.items[i], endpoint);
    return true;
}

static bool note(const struct link *link, enum policy_verdict verdict)
{
    verdicts_note(&link->target->endpoint, verdict);
    return false;
}

bool review_request(const struct link *link, struct head *request, struct response *response,
                    struct refusal *refusal)
{
    if (!check_target(request, refusal) || !check_host(&link->target->endpoint, request, refusal))
        return note(link, VERDICT_BAD_REQUEST);
    if (!check_rules(link->target, request, refusal))
        return note(link, VERDICT_HTTP_RULE);
    if (link->failure)
        return refusal_set(refusal, REFUSAL_BAD_SERVER, "%s", link->failure);
    if (!put_secrets(link, request, &response->redactor, refusal))
        return note(link, VERDICT_NO_SECRET);
    response_shape_request(response, request);
    return true;
}
