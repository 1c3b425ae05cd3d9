/* What `yard mcp` writes: JSON-RPC messages on stdout, one on each line. Any thread may call it. */
#pragma once

#include "common/json.h"

enum wire_code {
    WIRE_PARSE_ERROR = -32700,
    WIRE_INVALID_REQUEST = -32600,
    WIRE_NO_SUCH_METHOD = -32601,
    WIRE_INVALID_PARAMS = -32602,
    WIRE_UNSUPPORTED_VERSION = -32022,
};

/* Gives a descriptor that becomes readable once stdout cannot be written, or -1. Call it first. */
int wire_open(struct error *error);

/* Each makes a response, and takes over `result`. `id` is NULL if the request's cannot be read. */
json_t *wire_result(json_t *id, json_t *result);
json_t *wire_error(json_t *id, enum wire_code code, const char *format, ...) PRINTF_LIKE(3, 4);

/* Takes over `params`. */
void wire_notify(const char *method, json_t *params);

/* The responses to one line of input. They are written when the last holder lets go. */
struct wire_reply;

struct wire_reply *wire_reply_new(bool is_batch);
struct wire_reply *wire_reply_hold(struct wire_reply *reply);
/* Takes over `response`, which may be NULL for none. */
void wire_reply_add(struct wire_reply *reply, json_t *response);
void wire_reply_release(struct wire_reply *reply);
