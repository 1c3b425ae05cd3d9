#include "tests/unit/properties.h"
#include "store/audit/chain.h"

#include <string.h>

#include "common/http/http_reader.h"
#include "common/text.h"
#include "config/parse.h"
#include "daemon/engine/session_guard.h"
#include "egress/cache/request.h"
#include "egress/filters/table.h"
#include "egress/net/client_hello.h"
#include "egress/supervisor/protocol.h"
#include "guest/net/dns_message.h"
#include "model/rule.h"
#include "tests/unit/filter_bench.h"
#include "tests/unit/samples.h"

bool property_config(const struct buffer *input)
{
    struct error error;
    json_auto_t *config = config_parse(buffer_text(input), "f", CONFIG_OF_PROJECT, &error);
    return config || text_starts(error.message, "f:");
}

bool property_rule(const struct buffer *input)
{
    struct rule rule;
    struct error error;
    if (rule_parse(buffer_text(input), &rule, &error) < 0)
        return true;
    AUTO_FREE char *first = rule_text(&rule);
    AUTO_FREE char *second = rule_parse(first, &rule, &error) < 0 ? NULL : rule_text(&rule);
    return text_equal(first, second);
}

/* It reads the head as plain text, and shares no code with the check that it watches. */
static bool head_names_no_other_site(const char *head)
{
    for (const char *field = head; (field = strcasestr(field, "\nhost:"));) {
        field += strlen("\nhost:");
        const char *site = field + strspn(field, " \t[");
        const bool empty = *site == '\r' || *site == '\n';
        if (!empty && strncasecmp(site, "a.test", strlen("a.test")) != 0)
            return false;
    }
    return true;
}

static bool requests_name_no_other_site(const struct buffer *sent)
{
    struct http_reader reader = {0};
    bool holds = true;
    for (size_t at = 0, used; holds && at < sent->length; at += used) {
        const enum http_piece piece =
            http_reader_feed(&reader, sent->data + at, sent->length - at, &used);
        if (piece == HTTP_WHOLE_HEAD)
            holds = head_names_no_other_site(reader.head.data);
        if (piece == HTTP_NOT_HTTP)
            break;
        if (reader.complete)
            http_reader_free(&reader);
    }
    http_reader_free(&reader);
    return holds;
}

static bool names_no_other_site(const struct buffer *sent)
{
    if (*buffer_text(sent) != CLIENT_HELLO_FIRST_BYTE)
        return requests_name_no_other_site(sent);
    struct client_hello hello;
    const enum client_hello_result result = client_hello_read(sent, &hello);
    return result == CLIENT_HELLO_NAMED ? text_equal(hello.name, "a.test")
                                        : result == CLIENT_HELLO_NAMELESS;
}

static bool filters_hold(const struct buffer *input, const char *proxy)
{
    struct filter_bench bench;
    filter_bench_open(&bench, filter_table, "a.test", 80, proxy);
    filter_bench_send(&bench.guest, buffer_text(input), input->length);
    const struct buffer *sent = &bench.server.unsent;
    const bool unchanged = sent->length <= input->length &&
                           memcmp(buffer_text(sent), buffer_text(input), sent->length) == 0;
    const bool holds = (unchanged || proxy) && names_no_other_site(sent);
    filter_bench_free(&bench);
    return holds;
}

bool property_inspector(const struct buffer *input)
{
    return filters_hold(input, NULL) && filters_hold(input, "http://proxy.test");
}

bool property_egress_report(const struct buffer *input)
{
    AUTO_BUFFER struct buffer lines = {0};
    struct egress_message message;
    struct error error;
    buffer_add(&lines, buffer_text(input), input->length);
    while (egress_message_take(&lines, &message, NULL, &error) > 0) {
        if (message.type < EGRESS_READY || message.verdict > VERDICT_LAST)
            return false;
        if (message.type == EGRESS_LOG && !text_is_plain(message.endpoint.host, "-_.:"))
            return false;
    }
    return true;
}

bool property_dns(const struct buffer *input)
{
    struct dns_question question;
    if (!dns_message_parse((const uint8_t *)buffer_text(input), input->length, &question))
        return true;
    return question.wire_length <= input->length &&
           (!*question.name || text_is_plain(question.name, "-_."));
}

bool property_build_session(const struct buffer *input)
{
    struct session_guard guard = {0};
    AUTO_BUFFER struct buffer output = {0};
    session_guard_feed(&guard, SESSION_OPENING, strlen(SESSION_OPENING), &output);
    buffer_free(&output);
    session_guard_feed(&guard, buffer_text(input), input->length, &output);
    session_guard_free(&guard);
    return output.length <= input->length &&
           memcmp(buffer_text(&output), buffer_text(input), output.length) == 0;
}

static bool is_one_line(const char *text)
{
    return !text || !strpbrk(text, "\r\n");
}

static bool is_safe_request(const struct cache_request *request)
{
    AUTO_FREE char *token = cache_identity_token(request->authorization);
    if (!is_one_line(request->authorization) || !is_one_line(request->accept) ||
        !is_one_line(request->agent) || !is_one_line(request->query))
        return false;
    if (!request->repository)
        return true;
    AUTO_FREE char *path = text_format("/%s/%s", request->repository, request->reference);
    return text_is_plain(path, "/._:-") && !strstr(path, "/.") && !strstr(path, "//");
}

bool property_cache_request(const struct buffer *input)
{
    struct http_reader reader = {0};
    enum http_piece piece = HTTP_PARTIAL_HEAD;
    for (size_t taken = 0, used; taken < input->length && piece == HTTP_PARTIAL_HEAD; taken += used)
        piece = http_reader_feed(&reader, input->data + taken, input->length - taken, &used);
    AUTO_CACHE_REQUEST struct cache_request request = {0};
    const bool is_taken = piece == HTTP_WHOLE_HEAD && cache_request_parse(&reader, &request);
    http_reader_free(&reader);
    return !is_taken || is_safe_request(&request);
}

bool property_cache_challenge(const struct buffer *input)
{
    AUTO_FREE char *changed = cache_challenge_with_realm(buffer_text(input), "own");
    AUTO_FREE char *realm = changed ? cache_challenge_realm(changed) : NULL;
    return !changed || (is_one_line(changed) && text_equal(realm, "own"));
}

bool property_audit_seal(const struct buffer *input)
{
    struct audit_seal seal;
    struct audit_chain head;
    struct error error;
    audit_chain_parse(buffer_text(input), &head, &error);
    if (!audit_seal_parse(input, &seal))
        return true;
    AUTO_FREE char *end = text_format(",\"signature\":\"%s\"}", seal.signature.text);
    return text_equal(input->data + seal.signed_length, end);
}
