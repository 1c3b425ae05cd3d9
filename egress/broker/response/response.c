#include "egress/broker/response/response.h"

#include <stdlib.h>
#include <string.h>

#include "common/text.h"

enum {
    READY_ENOUGH = 64 * 1024,
    STATUS_SWITCHING = 101,
    STATUS_PARTIAL = 206,
};

static void keep_known_codings(struct head *request, const char *field)
{
    if (!head_count(request, field))
        return;
    AUTO_FREE char *offers = text_copy(head_value(request, field));
    AUTO_BUFFER struct buffer kept = {0};
    for (char *rest = offers; rest;) {
        const char *offer = strsep(&rest, ",");
        offer += strspn(offer, " \t");
        AUTO_FREE char *coding = text_slice(offer, strcspn(offer, "; \t"));
        if (decoder_knows(coding))
            buffer_printf(&kept, "%s%s", kept.length ? ", " : "", offer);
    }
    head_set(request, field, kept.length ? kept.data : "identity");
}

void response_shape_request(const struct response *response, struct head *request)
{
    if (redactor_is_idle(&response->redactor))
        return;
    keep_known_codings(request, "accept-encoding");
    /* A part of a compressed file cannot be unpacked. */
    if (head_count(request, "range"))
        head_set(request, "accept-encoding", "identity");
    head_remove(request, "grpc-accept-encoding");
    head_remove(request, "connect-accept-encoding");
    head_remove(request, "sec-websocket-extensions");
}

void response_redact_fields(const struct response *response, struct head *head)
{
    for (size_t i = 0; i < head->count; i++) {
        const struct field *field = &head->fields[i];
        redactor_apply(&response->redactor, field->name, strlen(field->name));
        redactor_apply(&response->redactor, field->value, strlen(field->value));
    }
}

static int choose_decoder(struct response *response, struct head *head, struct error *error)
{
    AUTO_TEXT_LIST struct text_list codings = {0};
    head_list_words(head, "content-encoding", &codings);
    /* File stores repeat what the uploader wrote there, and these two mean no compression. */
    for (size_t i = 0; i < codings.count; i++) {
        const char *coding = codings.items[i];
        if (text_equal(coding, "identity") || text_equal(coding, "utf-8"))
            continue;
        if (response->decoder || !decoder_knows(coding) || head->status == STATUS_PARTIAL)
            return error_fail(error, "the server's answer is compressed in a way that yard cannot "
                                     "undo, so it cannot be searched for your secret");
        response->decoder = decoder_new(coding);
    }
    if (response->decoder) {
        head_remove(head, "content-encoding");
        head_remove(head, "content-length");
    }
    return 0;
}

static bool has_grpc_frames(const struct head *head)
{
    AUTO_TEXT_LIST struct text_list types = {0};
    head_list_words(head, "content-type", &types);
    const char *type = types.count ? types.items[0] : "";
    return text_starts(type, "application/connect+") ||
           (text_starts(type, "application/grpc") && !strstr(type, "-text"));
}

static void choose_framing(struct response *response, struct head *head)
{
    if (head->status == STATUS_SWITCHING) {
        response->framing = RESPONSE_WEBSOCKET;
    } else if (has_grpc_frames(head)) {
        AUTO_TEXT_LIST struct text_list codings = {0};
        head_list_words(head, "grpc-encoding", &codings);
        head_list_words(head, "connect-content-encoding", &codings);
        response->framing = RESPONSE_GRPC;
        if (codings.count) {
            response->grpc.coding = text_copy(codings.items[0]);
            head_remove(head, "content-length");
        }
    }
}

int response_begin(struct response *response, struct head *head, struct error *error)
{
    /* It would send the client to QUIC, which is refused for this host. */
    head_remove(head, "alt-svc");
    if (redactor_is_idle(&response->redactor))
        return 0;
    response_redact_fields(response, head);
    if (head_count(head, "sec-websocket-extensions"))
        return error_fail(error, "the server chose a WebSocket extension that was not offered");
    choose_framing(response, head);
    return choose_decoder(response, head, error);
}

static struct buffer *plain_bytes(struct response *response)
{
    return response->decoder ? &response->decoded : &response->received;
}

static bool redact(struct response *response)
{
    struct redactor *redactor = &response->redactor;
    struct buffer *plain = plain_bytes(response);
    if (response->framing == RESPONSE_GRPC)
        return grpc_frames_step(&response->grpc, redactor, plain, &response->ready);
    if (response->framing == RESPONSE_WEBSOCKET)
        return websocket_frames_step(&response->websocket, redactor, plain, &response->ready);
    redactor_feed(redactor, plain->data, plain->length, &response->ready);
    buffer_drop(plain, plain->length);
    return true;
}

/* A body that was cut off may end within a value, so what is held then stays held. */
static bool finish(struct response *response)
{
    if (response->decoder && !decoder_is_whole(response->decoder))
        return false;
    if (plain_bytes(response)->length || response->grpc.left || response->websocket.in_message)
        return false;
    redactor_flush(&response->redactor, &response->ready);
    response->is_done = true;
    return true;
}

static bool decode(struct response *response)
{
    return !response->decoder ||
           decoder_step(response->decoder, &response->received, &response->decoded);
}

bool response_advance(struct response *response)
{
    while (!response->is_done && response->ready.length < READY_ENOUGH) {
        const size_t plain = plain_bytes(response)->length;
        if (!redact(response))
            return false;
        if (plain_bytes(response)->length < plain)
            continue;
        const size_t received = response->received.length, decoded = response->decoded.length;
        if (!decode(response))
            return false;
        if (response->received.length == received && response->decoded.length == decoded)
            return !response->received_all || finish(response);
    }
    return true;
}

void response_free(struct response *response)
{
    redactor_free(&response->redactor);
    buffer_free(&response->received);
    buffer_free(&response->ready);
    decoder_free(response->decoder);
    buffer_free(&response->decoded);
    free(response->grpc.coding);
    buffer_free(&response->websocket.payload);
    *response = (struct response){0};
}
