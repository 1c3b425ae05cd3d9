/*
 * HTTP/1 through the broker, one request at a time.
 *
 * Each message is taken apart and written anew, with framing of yard's own. So the server reads the
 * same requests that were judged, and no others.
 */
#include <nghttp2/nghttp2.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "egress/broker/http/http1_reader.h"
#include "egress/broker/review.h"
#include "egress/supervisor/verdicts.h"

enum {
    STATUS_SWITCHING = 101
};

/* A request and its response. It is zeroed for the next. */
struct exchange {
    struct http1_reader request, answer;
    struct response response;
    bool request_begun, request_sent; /* towards the server */
    bool answer_begun, answer_sent;   /* towards the guest */
    bool wants_websocket, is_websocket;
    bool answer_in_chunks;
    bool is_last;
};

struct http1 {
    struct link *link;
    struct exchange exchange;
};

static void free_exchange(struct exchange *exchange)
{
    http1_reader_free(&exchange->request);
    http1_reader_free(&exchange->answer);
    response_free(&exchange->response);
    *exchange = (struct exchange){0};
}

static void put_fields(const struct head *head, struct buffer *output)
{
    for (size_t i = 0; i < head->count; i++)
        buffer_printf(output, "%s: %s\r\n", head->fields[i].name, head->fields[i].value);
    buffer_add_text(output, "\r\n");
}

static void move_body(struct buffer *body, bool in_chunks, struct buffer *output)
{
    if (!body->length)
        return;
    if (in_chunks)
        buffer_printf(output, "%zx\r\n", body->length);
    buffer_add(output, body->data, body->length);
    if (in_chunks)
        buffer_add_text(output, "\r\n");
    buffer_drop(body, body->length);
}

static void abort_link(struct link *link)
{
    link->is_over = true;
    link->aborted = true;
}

/* The rest of the request is not read, so the connection ends. */
static void refuse(struct http1 *http, struct refusal *refusal)
{
    struct link *link = http->link;
    struct head head = {0};
    refusal_make_head(refusal, &head);
    head_set(&head, "connection", "close");
    buffer_printf(&link->guest.output, "HTTP/1.1 %u Refused by yard\r\n", head.status);
    put_fields(&head, &link->guest.output);
    if (!text_equal(http->exchange.request.head.method, "HEAD"))
        buffer_add_text(&link->guest.output, refusal->text);
    head_free(&head);
    refusal_free(refusal);
    link->is_over = true;
}

static void give_up(struct http1 *http, enum refusal_status status, const char *cause)
{
    if (http->exchange.answer_begun) {
        abort_link(http->link);
        return;
    }
    struct refusal refusal = {0};
    refusal_set(&refusal, status, "%s", cause);
    refuse(http, &refusal);
}

static bool has_body(const struct http1_reader *request)
{
    const char *length = head_value(&request->head, "content-length");
    return request->framing == HTTP1_CHUNKS || length[strspn(length, "0")];
}

/*
 * A server that expects no body may take one for the next request. That would be past the rules,
 * or could take in the head of the request after it, with its secret.
 */
static bool body_may_be_misread(const struct http1 *http)
{
    const struct filter_target *target = http->link->target;
    const char *method = http->exchange.request.head.method;
    const bool usually_has_one =
        text_equal(method, "POST") || text_equal(method, "PUT") || text_equal(method, "PATCH");
    return has_body(&http->exchange.request) &&
           (!usually_has_one || http_rules_narrow(&target->rules->broker.http, &target->endpoint));
}

static bool names_websocket(const struct head *head)
{
    return strcasecmp(head_value(head, "upgrade"), "websocket") == 0;
}

static void set_connection(const struct exchange *exchange, bool is_websocket, struct head *head)
{
    if (is_websocket) {
        head_set(head, "Connection", "Upgrade");
        head_set(head, "Upgrade", "websocket");
    } else if (exchange->is_last) {
        head_set(head, "Connection", "close");
    }
}

/* Any other upgrade is left out, since yard could not read what follows it. */
static void begin_request(struct http1 *http)
{
    struct exchange *exchange = &http->exchange;
    struct http1_reader *request = &exchange->request;
    struct head *head = &request->head;
    exchange->wants_websocket =
        names_websocket(head) && text_equal(head->method, "GET") && !has_body(request);
    exchange->is_last = request->is_old || !request->keeps_alive || body_may_be_misread(http);
    head_remove_hop_fields(head);
    head_remove(head, "te");
    if (request->is_old && !head_count(head, "host"))
        head_set(head, "Host", http->link->target->endpoint.host);

    struct refusal refusal = {0};
    if (!review_request(http->link, head, &exchange->response, &refusal)) {
        refuse(http, &refusal);
        return;
    }
    if (request->framing == HTTP1_CHUNKS)
        head_set(head, "Transfer-Encoding", "chunked");
    set_connection(exchange, exchange->wants_websocket, head);
    buffer_printf(&http->link->server.output, "%s %s HTTP/1.1\r\n", head->method, head->target);
    put_fields(head, &http->link->server.output);
    exchange->request_begun = true;
}

static void advance_request(struct http1 *http)
{
    struct link *link = http->link;
    struct exchange *exchange = &http->exchange;
    struct http1_reader *request = &exchange->request;
    if (exchange->request_sent || !link_has_room(&link->server))
        return;
    if (!http1_reader_take(request, &link->guest.input)) {
        verdicts_note(&link->target->endpoint, VERDICT_BAD_REQUEST);
        give_up(http, REFUSAL_MALFORMED,
                "this is no HTTP request, or one that a server could read in two ways");
        return;
    }
    if (request->has_head && !exchange->request_begun)
        begin_request(http);
    if (!exchange->request_begun)
        return;
    const bool in_chunks = request->framing == HTTP1_CHUNKS;
    move_body(&request->body, in_chunks, &link->server.output);
    exchange->request_sent = request->is_complete;
    if (exchange->request_sent && in_chunks)
        buffer_add_text(&link->server.output, "0\r\n\r\n");
}

static void put_answer_head(struct http1 *http)
{
    struct http1_reader *answer = &http->exchange.answer;
    struct buffer *reason = &answer->reason;
    redactor_apply(&http->exchange.response.redactor, reason->data, reason->length);
    const bool is_sound = nghttp2_check_header_value((const uint8_t *)reason->data, reason->length);
    buffer_printf(&http->link->guest.output, "HTTP/1.1 %03u %s\r\n", answer->head.status,
                  is_sound ? buffer_text(reason) : "");
    put_fields(&answer->head, &http->link->guest.output);
}

static void pass_interim_answer(struct http1 *http)
{
    struct exchange *exchange = &http->exchange;
    response_redact_fields(&exchange->response, &exchange->answer.head);
    if (!exchange->request.is_old)
        put_answer_head(http);
    http1_reader_free(&exchange->answer);
}

static void begin_answer(struct http1 *http)
{
    struct exchange *exchange = &http->exchange;
    struct http1_reader *answer = &exchange->answer;
    struct head *head = &answer->head;
    const bool switches = head->status == STATUS_SWITCHING;
    if (switches && !(exchange->wants_websocket && names_websocket(head))) {
        give_up(http, REFUSAL_BAD_SERVER, "the server changed to a protocol that was not offered");
        return;
    }
    head_remove_hop_fields(head);
    struct error error;
    if (response_begin(&exchange->response, head, &error) < 0) {
        give_up(http, REFUSAL_BAD_SERVER, error.message);
        return;
    }
    const bool has_length = answer->expects_no_body || head_count(head, "content-length");
    exchange->answer_in_chunks = !has_length && !exchange->request.is_old;
    exchange->is_websocket = switches;
    exchange->is_last |= switches || !(answer->keeps_alive || answer->expects_no_body);
    if (exchange->answer_in_chunks)
        head_set(head, "Transfer-Encoding", "chunked");
    set_connection(exchange, switches, head);
    put_answer_head(http);
    exchange->answer_begun = true;
}

/* Gives false if there is no final head yet. */
static bool read_answer(struct http1 *http)
{
    struct exchange *exchange = &http->exchange;
    struct http1_reader *answer = &exchange->answer;
    for (;;) {
        answer->reads_response = true;
        answer->expects_no_body |= text_equal(exchange->request.head.method, "HEAD");
        if (!http1_reader_take(answer, &http->link->server.input)) {
            give_up(http, REFUSAL_BAD_SERVER, "the server's answer is not HTTP that yard can read");
            return false;
        }
        const bool is_interim =
            answer->head.status < 200 && answer->head.status != STATUS_SWITCHING;
        if (!answer->has_head || !is_interim)
            return answer->has_head;
        pass_interim_answer(http);
    }
}

static bool has_said_all(const struct link_peer *peer)
{
    return peer->ended && !peer->input.length;
}

static void receive_body(struct http1 *http)
{
    struct link *link = http->link;
    struct exchange *exchange = &http->exchange;
    struct http1_reader *answer = &exchange->answer;
    struct response *response = &exchange->response;
    const bool has_closed = has_said_all(&link->server) && !link->server_broke;
    if (exchange->is_websocket) {
        move_body(&link->server.input, false, &response->received);
        response->received_all = has_closed;
    } else {
        move_body(&answer->body, false, &response->received);
        response->received_all =
            answer->is_complete || (answer->framing == HTTP1_NO_LENGTH && has_closed);
    }
}

static void end_answer(struct http1 *http)
{
    struct exchange *exchange = &http->exchange;
    struct buffer *output = &http->link->guest.output;
    exchange->answer_sent = true;
    exchange->is_last |= !exchange->answer.keeps_alive;
    if (!exchange->answer_in_chunks)
        return;
    response_redact_fields(&exchange->response, &exchange->answer.trailers);
    buffer_add_text(output, "0\r\n");
    put_fields(&exchange->answer.trailers, output);
}

/* Gives whether all that the server has sent so far has gone on. */
static bool send_body(struct http1 *http)
{
    struct link *link = http->link;
    struct response *response = &http->exchange.response;
    while (link_has_room(&link->guest)) {
        const bool is_sound = response_advance(response);
        const bool is_drained = !response->ready.length;
        move_body(&response->ready, http->exchange.answer_in_chunks, &link->guest.output);
        if (!is_sound)
            abort_link(link);
        if (!is_sound || is_drained)
            return is_sound;
    }
    return false;
}

static void advance_answer(struct http1 *http)
{
    struct link *link = http->link;
    struct exchange *exchange = &http->exchange;
    if (exchange->answer_sent || !link_has_room(&link->guest))
        return;
    if (exchange->answer_begun && !send_body(http))
        return;
    if (read_answer(http) && !exchange->answer_begun)
        begin_answer(http);
    if (link->is_over)
        return;
    if (exchange->answer_begun) {
        receive_body(http);
        if (!send_body(http))
            return;
    }
    if (exchange->response.is_done)
        end_answer(http);
    else if (has_said_all(&link->server) && !(exchange->is_websocket && !link->server_broke))
        abort_link(link);
}

/* Between requests, the guest should find the connection closed as soon as the server has. */
static bool is_closed_while_idle(const struct link *link)
{
    const bool server_has_left = link->server.ended || link->server.input.length;
    return has_said_all(&link->guest) || (server_has_left && !link->failure);
}

/* Gives whether an exchange has ended, and the next may begin. */
static bool advance_exchange(struct http1 *http)
{
    struct link *link = http->link;
    struct exchange *exchange = &http->exchange;
    advance_request(http);
    if (!exchange->request_begun)
        link->is_over |= is_closed_while_idle(link);
    if (link->is_over || !exchange->request_begun)
        return false;
    advance_answer(http);
    if (exchange->is_websocket && link_has_room(&link->server))
        move_body(&link->guest.input, false, &link->server.output);
    if (!exchange->answer_sent)
        return false;
    const bool one_has_closed = link->server.ended || has_said_all(&link->guest);
    link->is_over |= exchange->request_sent ? exchange->is_last : one_has_closed;
    return exchange->request_sent && !link->is_over;
}

static void advance(void *state)
{
    struct http1 *http = state;
    while (!http->link->is_over && advance_exchange(http))
        free_exchange(&http->exchange);
}

static void *open_http1(struct link *link)
{
    struct http1 *http = memory_new(sizeof(*http));
    http->link = link;
    return http;
}

static void close_http1(void *state)
{
    struct http1 *http = state;
    free_exchange(&http->exchange);
    free(http);
}

const struct link_protocol link_http1 = {open_http1, advance, close_http1};
