#include "common/http/http_gate.h"

#include <string.h>

#include "common/text.h"
#include "common/units.h"

#define HELD_LIMIT (4 * MIB)

static void pass_or_hold(struct http_gate *gate, const char *data, size_t length)
{
    if (gate->treatment == HTTP_HOLD && gate->held.length + length <= HELD_LIMIT) {
        buffer_add(&gate->held, data, length);
        return;
    }
    if (gate->treatment == HTTP_HOLD)
        gate->treatment = HTTP_PASS;
    gate->reader.keep_body = false;
    gate->was_asked = true;
    relay_to_server(gate->relay, gate->held.data, gate->held.length);
    buffer_free(&gate->held);
    relay_to_server(gate->relay, data, length);
}

/* A client may wait for the server's leave to send the body, and the server has not heard of it. */
static void invite_body(struct http_gate *gate)
{
    static const char invitation[] = "HTTP/1.1 100 Continue\r\n\r\n";
    AUTO_HTTP_MESSAGE struct http_message head = {0};
    http_message_from_reader(&head, &gate->reader);
    if (http_message_field(&head, "Expect"))
        relay_to_client(gate->relay, invitation, strlen(invitation));
}

/* NULL if the head stays as it is. Caller frees. */
static char *retarget_head(const struct http_gate *gate)
{
    const struct http_reader *reader = &gate->reader;
    const char *url = buffer_text(&reader->url);
    AUTO_FREE char *target =
        gate->hooks->retarget ? gate->hooks->retarget(reader->method, url) : NULL;
    if (!target)
        return NULL;
    const char *rest = strstr(reader->head.data, url) + reader->url.length;
    return text_format("%s %s%s", reader->method, target, rest);
}

static void pass_head(struct http_gate *gate)
{
    AUTO_FREE char *retargeted = retarget_head(gate);
    const char *head = retargeted ? retargeted : gate->reader.head.data;
    AUTO_FREE char *amended = gate->hooks->amend ? gate->hooks->amend(head) : NULL;
    if (amended)
        pass_or_hold(gate, amended, strlen(amended));
    else
        pass_or_hold(gate, head, retargeted ? strlen(retargeted) : gate->reader.head.length);
}

static void on_head(struct http_gate *gate)
{
    struct http_reader *reader = &gate->reader;
    gate->treatment = gate->hooks->classify(gate->context, reader);
    if (reader->upgrade)
        gate->treatment = HTTP_HIJACK;
    reader->keep_body = gate->treatment == HTTP_HOLD;
    if (gate->treatment == HTTP_HOLD && !reader->complete)
        invite_body(gate);
    pass_head(gate);
}

static void hand_to_owner(struct http_gate *gate)
{
    buffer_free(&gate->held);
    http_message_from_reader(&gate->request, &gate->reader);
    http_message_set_field(&gate->request, "Expect", NULL);
    gate->with_owner = true;
    relay_hold(gate->relay, true);
    gate->hooks->held(gate->context);
}

/* Gives how many bytes it took. */
static size_t read_piece(struct http_gate *gate, const char *data, size_t length)
{
    struct http_reader *reader = &gate->reader;
    size_t used;
    const enum http_piece piece = http_reader_feed(reader, data, length, &used);
    if (piece == HTTP_NOT_HTTP) {
        gate->treatment = HTTP_HIJACK;
        pass_or_hold(gate, reader->head.data, reader->head_done ? 0 : reader->head.length);
    } else if (piece == HTTP_WHOLE_HEAD) {
        on_head(gate);
    } else if (piece == HTTP_BODY) {
        pass_or_hold(gate, data, used);
    }
    if (reader->complete && gate->held.length)
        hand_to_owner(gate);
    else if (reader->complete)
        http_reader_free(reader);
    return used;
}

static void on_client_data(void *context, const char *data, size_t length)
{
    struct http_gate *gate = context;
    while (length && gate->treatment != HTTP_HIJACK && !gate->with_owner && !gate->finished) {
        const size_t used = read_piece(gate, data, length);
        data += used;
        length -= used;
    }
    if (gate->with_owner)
        buffer_add(&gate->waiting, data, length);
    else if (!gate->finished)
        relay_to_server(gate->relay, data, length);
}

static void on_server_data(void *context, const char *data, size_t length)
{
    const struct http_gate *gate = context;
    /* What comes unasked would pass for the reply to a request that the owner has yet to see. */
    if (!gate->was_asked)
        relay_cut_off_server(gate->relay);
    else if (gate->hooks->from_server)
        gate->hooks->from_server(gate->context, data, length);
    else
        relay_to_client(gate->relay, data, length);
}

static void on_closed(void *context)
{
    struct http_gate *gate = context;
    gate->relay = NULL;
    gate->hooks->closed(gate->context);
}

void http_gate_start(struct http_gate *gate, struct stream *client, struct stream *server,
                     const struct http_gate_hooks *hooks, void *context)
{
    static const struct relay_hooks relay_hooks = {on_client_data, on_server_data, on_closed};
    gate->hooks = hooks;
    gate->context = context;
    gate->relay = relay_start(client, server, &relay_hooks, gate);
}

static void send_request(struct http_gate *gate)
{
    AUTO_BUFFER struct buffer text = {0};
    http_message_put(&gate->request, &text);
    gate->was_asked = true;
    relay_to_server(gate->relay, text.data, text.length);
}

static void send_answer(struct http_gate *gate, struct http_message *answer)
{
    AUTO_BUFFER struct buffer text = {0};
    gate->finished = !gate->reader.keeps_alive;
    http_message_set_field(answer, "Connection", gate->finished ? "close" : NULL);
    http_message_put(answer, &text);
    relay_to_client(gate->relay, text.data, text.length);
    if (gate->finished)
        relay_finish(gate->relay);
}

void http_gate_resume(struct http_gate *gate, struct http_message *answer)
{
    AUTO_BUFFER struct buffer waiting = gate->waiting;
    gate->waiting = (struct buffer){0};
    gate->with_owner = false;
    if (!gate->relay)
        return;
    if (answer)
        send_answer(gate, answer);
    else
        send_request(gate);
    http_message_free(&gate->request);
    http_reader_free(&gate->reader);
    relay_hold(gate->relay, false);
    if (waiting.length)
        on_client_data(gate, waiting.data, waiting.length);
}

void http_gate_free(struct http_gate *gate)
{
    http_message_free(&gate->request);
    http_reader_free(&gate->reader);
    buffer_free(&gate->held);
    buffer_free(&gate->waiting);
}
