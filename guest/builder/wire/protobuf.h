/* Reads and writes the protobuf encoding. A field that is missing or cut short reads as empty. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/buffer.h"

/* Borrowed bytes. `data` is NULL for a field that is absent. */
struct bytes {
    const char *data;
    size_t length;
};

struct bytes protobuf_view(const struct buffer *buffer);
/* Whether the bytes are a sequence of whole fields. */
bool protobuf_is_whole(struct bytes message);
/* Moves `rest` past the next value of a repeated field. */
bool protobuf_next(struct bytes *rest, unsigned field, struct bytes *value);
struct bytes protobuf_bytes(struct bytes message, unsigned field);
uint64_t protobuf_number(struct bytes message, unsigned field);
/* Never NULL. The caller frees it. */
char *protobuf_text(struct bytes message, unsigned field);
/* A map<string, string>, as a new object. */
json_t *protobuf_map(struct bytes message, unsigned field);

void protobuf_put_number(struct buffer *message, unsigned field, uint64_t value);
void protobuf_put_bytes(struct buffer *message, unsigned field, const void *data, size_t length);
void protobuf_put_text(struct buffer *message, unsigned field, const char *text);
void protobuf_put_message(struct buffer *message, unsigned field, const struct buffer *inner);
/* One entry of a map. */
void protobuf_put_pair(struct buffer *message, unsigned field, const char *key, const char *value);
