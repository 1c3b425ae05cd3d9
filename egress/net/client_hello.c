/* GnuTLS walks the hello. It takes a whole message, so the records are joined here first. */
#include "egress/net/client_hello.h"

#include <gnutls/gnutls.h>
#include <string.h>

#include "common/text.h"

enum {
    RECORD_HEADER = 5,  /* type, version, 16-bit length */
    MESSAGE_HEADER = 4, /* type, 24-bit length */
    NAME_HEADER = 5,    /* the list's 16-bit length, type, the name's 16-bit length */
    MAJOR_VERSION = 3,
    MESSAGE_CLIENT_HELLO = 1,
    EXTENSION_SERVER_NAME = 0,
    EXTENSION_PROTOCOLS = 16,
    HELLO_LIMIT = 32768
};

struct search {
    struct client_hello *hello;
    bool found;
};

static size_t read_length(const uint8_t *bytes, size_t count)
{
    size_t length = 0;
    for (size_t i = 0; i < count; i++)
        length = length << 8 | bytes[i];
    return length;
}

/* Each name follows a byte with its length, and the list follows two. */
static void read_protocols(const uint8_t *body, size_t size, struct client_hello *hello)
{
    for (size_t at = 2; at < size && body[at] < size - at; at += 1 + (size_t)body[at]) {
        AUTO_FREE char *name = text_slice((const char *)body + at + 1, body[at]);
        hello->offers_http1 |= text_equal(name, "http/1.1");
        hello->offers_http2 |= text_equal(name, "h2");
    }
}

/* A second name is malformed: the server might believe the other one. */
static int on_extension(void *context, unsigned type, const unsigned char *body, unsigned size)
{
    struct search *search = context;
    if (type == EXTENSION_PROTOCOLS)
        read_protocols(body, size, search->hello);
    if (type != EXTENSION_SERVER_NAME)
        return 0;
    if (search->found || size < NAME_HEADER)
        return GNUTLS_E_RECEIVED_ILLEGAL_EXTENSION;
    const size_t length = size - NAME_HEADER;
    if (read_length(body, 2) != size - 2 || read_length(body + 3, 2) != length)
        return GNUTLS_E_UNEXPECTED_EXTENSIONS_LENGTH;
    AUTO_FREE char *text = text_slice((const char *)body + NAME_HEADER, length);
    if (strlen(text) != length || !endpoint_clean_host(text, search->hello->name))
        return GNUTLS_E_RECEIVED_DISALLOWED_NAME;
    search->found = true;
    return 0;
}

static enum client_hello_result read_body(uint8_t *body, size_t length, struct search *search)
{
    const gnutls_datum_t hello = {body, (unsigned)length};
    const int result =
        gnutls_ext_raw_parse(search, on_extension, &hello, GNUTLS_EXT_RAW_FLAG_TLS_CLIENT_HELLO);
    const bool has_no_extensions = result == GNUTLS_E_REQUESTED_DATA_NOT_AVAILABLE;
    if (result < 0 && !has_no_extensions)
        return CLIENT_HELLO_MALFORMED;
    return search->found ? CLIENT_HELLO_NAMED : CLIENT_HELLO_NAMELESS;
}

bool client_hello_may_begin(const struct buffer *input)
{
    const uint8_t *bytes = (const uint8_t *)buffer_text(input);
    if (input->length > 0 && bytes[0] != CLIENT_HELLO_FIRST_BYTE)
        return false;
    if (input->length > 1 && bytes[1] != MAJOR_VERSION)
        return false;
    return input->length <= RECORD_HEADER || bytes[RECORD_HEADER] == MESSAGE_CLIENT_HELLO;
}

enum client_hello_result client_hello_read(const struct buffer *input, struct client_hello *hello)
{
    *hello = (struct client_hello){0};
    AUTO_BUFFER struct buffer joined = {0};
    const uint8_t *record = (const uint8_t *)buffer_text(input);
    size_t left = input->length;
    while (left >= RECORD_HEADER) {
        const size_t length = read_length(record + 3, 2);
        if (length > left - RECORD_HEADER)
            break;
        if (record[0] != CLIENT_HELLO_FIRST_BYTE || length == 0)
            return CLIENT_HELLO_MALFORMED;
        buffer_add(&joined, record + RECORD_HEADER, length);
        record += RECORD_HEADER + length;
        left -= RECORD_HEADER + length;

        uint8_t *message = (uint8_t *)joined.data;
        if (message[0] != MESSAGE_CLIENT_HELLO)
            return CLIENT_HELLO_MALFORMED;
        if (joined.length < MESSAGE_HEADER)
            continue;
        const size_t body_length = read_length(message + 1, 3);
        if (body_length <= joined.length - MESSAGE_HEADER)
            return read_body(message + MESSAGE_HEADER, body_length,
                             &(struct search){.hello = hello});
    }
    return input->length > HELLO_LIMIT ? CLIENT_HELLO_MALFORMED : CLIENT_HELLO_PARTIAL;
}
