#include "egress/server_name.h"

#include <string.h>

#include "common/text.h"

enum {
    HANDSHAKE_RECORD = 22,
    CLIENT_HELLO = 1,
    SERVER_NAME_EXTENSION = 0,
    HELLO_LIMIT = 32768
};

/* Reading past the end gives zeros and sets `overrun`, so callers check once. */
struct cursor {
    const uint8_t *at;
    size_t left;
    bool overrun;
};

static struct cursor take(struct cursor *cursor, size_t length)
{
    if (cursor->overrun || length > cursor->left) {
        *cursor = (struct cursor){.overrun = true};
        return *cursor;
    }
    const struct cursor part = {cursor->at, length, false};
    cursor->at += length;
    cursor->left -= length;
    return part;
}

static size_t take_number(struct cursor *cursor, size_t bytes)
{
    const struct cursor part = take(cursor, bytes);
    size_t number = 0;
    for (size_t i = 0; i < part.left; i++)
        number = number << 8 | part.at[i];
    return number;
}

static struct cursor take_vector(struct cursor *cursor, size_t length_bytes)
{
    return take(cursor, take_number(cursor, length_bytes));
}

/* A second name is malformed: the server might believe the other one. */
static enum server_name_result read_hello(struct cursor hello, char name[HOST_NAME_SIZE])
{
    take(&hello, 2 + 32);
    take_vector(&hello, 1);
    take_vector(&hello, 2);
    take_vector(&hello, 1);
    enum server_name_result result = SERVER_NAME_ABSENT;
    struct cursor extensions = hello.left ? take_vector(&hello, 2) : hello;
    while (extensions.left) {
        const size_t type = take_number(&extensions, 2);
        struct cursor body = take_vector(&extensions, 2);
        if (type != SERVER_NAME_EXTENSION)
            continue;
        struct cursor list = take_vector(&body, 2);
        take(&list, 1);
        const struct cursor entry = take_vector(&list, 2);
        if (entry.overrun || list.left || result == SERVER_NAME_FOUND ||
            memchr(entry.at, '\0', entry.left))
            return SERVER_NAME_MALFORMED;
        AUTO_FREE char *text = text_slice((const char *)entry.at, entry.left);
        if (!endpoint_clean_host(text, name))
            return SERVER_NAME_MALFORMED;
        result = SERVER_NAME_FOUND;
    }
    return extensions.overrun ? SERVER_NAME_MALFORMED : result;
}

enum server_name_result server_name_read(const struct buffer *input, char name[HOST_NAME_SIZE])
{
    struct cursor records = {(const uint8_t *)buffer_text(input), input->length, false};
    AUTO_BUFFER struct buffer handshake = {0};
    for (;;) {
        const size_t type = take_number(&records, 1);
        take(&records, 2);
        const struct cursor record = take_vector(&records, 2);
        if (record.overrun)
            return input->length > HELLO_LIMIT ? SERVER_NAME_MALFORMED : SERVER_NAME_PARTIAL;
        if (type != HANDSHAKE_RECORD || record.left == 0)
            return SERVER_NAME_MALFORMED;
        buffer_add(&handshake, record.at, record.left);
        struct cursor message = {(const uint8_t *)handshake.data, handshake.length, false};
        if (take_number(&message, 1) != CLIENT_HELLO)
            return SERVER_NAME_MALFORMED;
        const struct cursor hello = take_vector(&message, 3);
        if (!hello.overrun)
            return read_hello(hello, name);
    }
}
