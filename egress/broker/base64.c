#include "egress/broker/base64.h"

#include <nettle/base64.h>
#include <string.h>

#include "common/text.h"

char *base64_of_text(const char *text)
{
    char *encoded = memory_new(BASE64_ENCODE_RAW_LENGTH(strlen(text)) + 1);
    base64_encode_raw(encoded, strlen(text), (const uint8_t *)text);
    return encoded;
}

char *base64_to_text(const char *encoded)
{
    size_t length = BASE64_DECODE_LENGTH(strlen(encoded));
    AUTO_FREE char *text = memory_new(length + 1);
    struct base64_decode_ctx state;
    base64_decode_init(&state);
    if (!base64_decode_update(&state, &length, (uint8_t *)text, strlen(encoded), encoded))
        return NULL;
    return strlen(text) == length ? text_copy(text) : NULL;
}
