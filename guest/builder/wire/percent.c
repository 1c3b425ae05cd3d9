#include "guest/builder/wire/percent.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/buffer.h"

char *percent_encode(const char *text)
{
    struct buffer encoded = {0};
    for (; *text; text++) {
        if (isalnum((unsigned char)*text))
            buffer_add(&encoded, text, 1);
        else
            buffer_printf(&encoded, "%%%02X", (unsigned char)*text);
    }
    return buffer_take(&encoded);
}

char *percent_decode(const char *text)
{
    struct buffer decoded = {0};
    for (; *text; text++) {
        char byte = *text;
        if (byte == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2])) {
            byte = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
            text += 2;
        }
        buffer_add(&decoded, &byte, 1);
    }
    return buffer_take(&decoded);
}
