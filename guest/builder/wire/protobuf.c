#include "guest/builder/wire/protobuf.h"

#include <string.h>

#include "common/text.h"

enum wire_type {
    WIRE_NUMBER = 0,
    WIRE_EIGHT_BYTES = 1,
    WIRE_COUNTED = 2,
    WIRE_FOUR_BYTES = 5,
};

struct field {
    uint64_t number;
    uint64_t value;
    struct bytes bytes;
};

static bool take_number(struct bytes *rest, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64 && rest->length > 0; shift += 7) {
        const unsigned char byte = (unsigned char)rest->data[0];
        rest->data++;
        rest->length--;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static bool take_bytes(struct bytes *rest, uint64_t length, struct bytes *bytes)
{
    if (length > rest->length)
        return false;
    *bytes = (struct bytes){rest->data, (size_t)length};
    rest->data += length;
    rest->length -= length;
    return true;
}

static bool take_field(struct bytes *rest, struct field *field)
{
    uint64_t tag, length;
    if (!take_number(rest, &tag))
        return false;
    *field = (struct field){.number = tag >> 3};
    switch (tag & 7) {
    case WIRE_NUMBER:
        return take_number(rest, &field->value);
    case WIRE_EIGHT_BYTES:
        return take_bytes(rest, 8, &field->bytes);
    case WIRE_COUNTED:
        return take_number(rest, &length) && take_bytes(rest, length, &field->bytes);
    case WIRE_FOUR_BYTES:
        return take_bytes(rest, 4, &field->bytes);
    default:
        return false;
    }
}

static struct field last_field(struct bytes message, unsigned number)
{
    struct field found = {0}, field;
    while (take_field(&message, &field))
        if (field.number == number)
            found = field;
    return found;
}

struct bytes protobuf_view(const struct buffer *buffer)
{
    return (struct bytes){buffer_text(buffer), buffer->length};
}

bool protobuf_is_whole(struct bytes message)
{
    struct field field;
    while (message.length > 0)
        if (!take_field(&message, &field))
            return false;
    return true;
}

bool protobuf_next(struct bytes *rest, unsigned field, struct bytes *value)
{
    struct field next;
    while (take_field(rest, &next)) {
        if (next.number == field) {
            *value = next.bytes;
            return true;
        }
    }
    return false;
}

struct bytes protobuf_bytes(struct bytes message, unsigned field)
{
    return last_field(message, field).bytes;
}

uint64_t protobuf_number(struct bytes message, unsigned field)
{
    return last_field(message, field).value;
}

char *protobuf_text(struct bytes message, unsigned field)
{
    const struct bytes bytes = protobuf_bytes(message, field);
    return text_slice(bytes.data ? bytes.data : "", bytes.length);
}

json_t *protobuf_map(struct bytes message, unsigned field)
{
    json_t *map = json_object();
    for (struct bytes entry; protobuf_next(&message, field, &entry);) {
        AUTO_FREE char *key = protobuf_text(entry, 1);
        AUTO_FREE char *value = protobuf_text(entry, 2);
        json_object_set_new_nocheck(map, key, json_string_nocheck(value));
    }
    return map;
}

static void put_number(struct buffer *message, uint64_t value)
{
    do {
        const unsigned char byte = (unsigned char)((value & 0x7f) | (value > 0x7f ? 0x80 : 0));
        buffer_add(message, &byte, 1);
        value >>= 7;
    } while (value > 0);
}

void protobuf_put_number(struct buffer *message, unsigned field, uint64_t value)
{
    put_number(message, field << 3 | WIRE_NUMBER);
    put_number(message, value);
}

void protobuf_put_bytes(struct buffer *message, unsigned field, const void *data, size_t length)
{
    put_number(message, field << 3 | WIRE_COUNTED);
    put_number(message, length);
    buffer_add(message, data, length);
}

void protobuf_put_text(struct buffer *message, unsigned field, const char *text)
{
    protobuf_put_bytes(message, field, text, strlen(text));
}

void protobuf_put_message(struct buffer *message, unsigned field, const struct buffer *inner)
{
    protobuf_put_bytes(message, field, buffer_text(inner), inner->length);
}

void protobuf_put_pair(struct buffer *message, unsigned field, const char *key, const char *value)
{
    AUTO_BUFFER struct buffer entry = {0};
    protobuf_put_text(&entry, 1, key);
    protobuf_put_text(&entry, 2, value);
    protobuf_put_message(message, field, &entry);
}
