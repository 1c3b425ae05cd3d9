#include "tests/unit/broker_properties.h"

#include <curl/curl.h>
#include <string.h>
#include <sys/param.h>

#include "common/http/http_reader.h"
#include "common/os/path.h"
#include "common/text.h"
#include "egress/broker/link.h"
#include "egress/broker/response/response.h"
#include "model/http_path.h"
#include "tests/unit/filter_bench.h"

enum {
    PIECE = 7
};

#define SETTINGS "\0\0\0\4\0\0\0\0\0"
#define GET_A "\0\0\x0e\1\5\0\0\0\1\x82\x87\x04\2/a\x01\6a.test"

static bool has_value(const struct buffer *bytes)
{
    return memmem(buffer_text(bytes), bytes->length, BROKER_VALUE, strlen(BROKER_VALUE));
}

static const struct filter_target *opened_host(void)
{
    static struct egress_rules rules;
    static const struct filter_target target = {{TRANSPORT_TCP, "a.test", 443}, .rules = &rules};
    json_auto_t *terms = json_pack("{s[{ss s[s] ss ss}] s[{ss s[s]}]}", "secrets", "name", "KEY",
                                   "hosts", "a.test", "placeholder", BROKER_PLACEHOLDER, "value",
                                   BROKER_VALUE, "http", "host", "a.test", "paths", "/a");
    if (!rules.broker.secrets.count)
        broker_terms_from_json(terms, &rules.broker);
    filter_bench_turn();
    return &target;
}

static void feed(const struct link_protocol *protocol, void *state, const struct link *link,
                 struct link_peer *peer, const char *data, size_t length)
{
    for (size_t at = 0; at < length && !link->is_over; at += PIECE) {
        buffer_add(&peer->input, data + at, MIN(PIECE, length - at));
        protocol->advance(state);
    }
}

/* The link's inputs hold what comes first. */
static void converse(const struct link_protocol *protocol, struct link *link,
                     const struct buffer *input)
{
    const char *start = buffer_text(input), *bar = memchr(start, '|', input->length);
    const size_t from_guest = bar ? (size_t)(bar - start) : input->length;
    link->target = opened_host();
    link->is_verified = true;
    void *state = protocol->open(link);
    protocol->advance(state);
    feed(protocol, state, link, &link->guest, start, from_guest);
    if (bar)
        feed(protocol, state, link, &link->server, bar + 1, input->length - from_guest - 1);
    link->server.ended = true;
    if (!link->is_over)
        protocol->advance(state);
    protocol->close(state);
}

static bool is_permitted(const struct http_reader *request)
{
    const char *url = buffer_text(&request->url);
    AUTO_FREE char *path = text_slice(url, strcspn(url, "?"));
    return http_path_matches("/a", path) && request->host_count == 1 &&
           strncasecmp(buffer_text(&request->host), "a.test", strlen("a.test")) == 0;
}

static bool asks_only_what_is_permitted(struct buffer *sent)
{
    struct http_reader reader = {0};
    bool holds = true;
    for (size_t used = 1; holds && used && sent->length; buffer_drop(sent, used)) {
        const enum http_piece piece = http_reader_feed(&reader, sent->data, sent->length, &used);
        holds = piece != HTTP_WHOLE_HEAD || is_permitted(&reader);
        if (reader.complete)
            http_reader_free(&reader);
    }
    http_reader_free(&reader);
    return holds;
}

/* A refusal repeats the guest's own words. */
static bool guest_knows_value(const struct buffer *input)
{
    const char *start = buffer_text(input), *bar = memchr(start, '|', input->length);
    return has_value(&(struct buffer){(char *)start, bar ? (size_t)(bar - start) : input->length});
}

bool property_broker_http1(const struct buffer *input)
{
    struct link link = {0};
    converse(&link_http1, &link, input);
    const bool is_kept = guest_knows_value(input) || !has_value(&link.guest.output);
    const bool holds = is_kept && asks_only_what_is_permitted(&link.server.output);
    link_free(&link);
    return holds;
}

bool property_broker_http2(const struct buffer *input)
{
    static const char request[] = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" SETTINGS GET_A;
    struct link link = {0};
    buffer_add(&link.guest.input, request, sizeof(request) - 1);
    buffer_add(&link.server.input, SETTINGS, sizeof(SETTINGS) - 1);
    converse(&link_http2, &link, input);
    const bool holds = guest_knows_value(input) || !has_value(&link.guest.output);
    link_free(&link);
    return holds;
}

bool property_broker_response(const struct buffer *input)
{
    static const char *const codings[] = {"identity", "gzip", "br", "zstd"};
    const size_t choice = (uint8_t)*buffer_text(input);
    const enum response_framing framing = choice % 3;
    const char *coding = codings[choice / 3 % COUNT_OF(codings)];
    struct head head = {.status = framing == RESPONSE_WEBSOCKET ? 101 : 200};
    struct response response = {0};
    struct error error;
    if (framing == RESPONSE_GRPC)
        head_set(&head, "content-type", "application/grpc");
    head_set(&head, framing == RESPONSE_GRPC ? "grpc-encoding" : "content-encoding", coding);
    redactor_add_secret(&response.redactor, BROKER_VALUE, BROKER_PLACEHOLDER);
    bool is_sound = response_begin(&response, &head, &error) == 0;
    for (size_t at = 1; at < input->length && is_sound; at += PIECE) {
        buffer_add(&response.received, input->data + at, MIN(PIECE, input->length - at));
        response.received_all = at + PIECE >= input->length;
        is_sound = response_advance(&response);
    }
    /* With frames, the bytes of a length could spell a part of it. */
    const bool holds = framing != RESPONSE_BYTES || !has_value(&response.ready);
    head_free(&head);
    response_free(&response);
    return holds;
}

bool property_broker_path(const struct buffer *input)
{
    if (!http_path_matches("/a/**", buffer_text(input)))
        return true;
    AUTO_FREE char *path = text_copy(buffer_text(input));
    for (int round = 0; round < 8; round++) {
        AUTO_FREE char *resolved = path_absolute("/", path);
        if (round && !path_below("/a", resolved))
            return false;
        char *decoded = curl_easy_unescape(NULL, path, 0, NULL);
        text_store(path, strlen(path) + 1, decoded);
        curl_free(decoded);
    }
    return true;
}
