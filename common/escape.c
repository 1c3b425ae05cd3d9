#include "common/escape.h"

#include "common/buffer.h"
#include "common/text.h"

/* The length of the character at `text`, or 0 if it is not well-formed UTF-8. */
static size_t decode(const unsigned char *text, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    *character = *text;
    if (*text < 0x80)
        return 1;
    if (*text < 0xc0 || *text > 0xf4)
        return 0;
    size_t length = 2;
    if (*text >= 0xf0)
        length = 4;
    else if (*text >= 0xe0)
        length = 3;
    *character &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        *character = *character << 6 | (text[i] & 0x3fU);
    }
    const bool surrogate = *character >= 0xd800 && *character <= 0xdfff;
    return *character < smallest[length] || *character > 0x10ffff || surrogate ? 0 : length;
}

static bool is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0) || character == 0x61c ||
           character == 0x200e || character == 0x200f ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

char *escape_terminal(const char *text, enum escape_lines lines)
{
    struct buffer safe = {0};
    const bool keep_lines = lines == ESCAPE_KEEP_LINES;
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        uint32_t character;
        const size_t length = decode(at, &character);
        if (keep_lines && at[0] == '\r' && at[1] == '\n') {
            at++;
        } else if (length &&
                   (!is_control(character) || (keep_lines && (*at == '\n' || *at == '\t')))) {
            buffer_add(&safe, at, length);
            at += length;
        } else {
            buffer_printf(&safe, "\\x%02x", *at++);
        }
    }
    return buffer_take(&safe);
}

static char *quote(const char *text, const char *apostrophe, const char *backslash)
{
    if (text_is_plain(text, "_-./:@,+"))
        return text_copy(text);
    struct buffer quoted = {0};
    buffer_add_text(&quoted, "'");
    for (const char *at = text; *at; at++) {
        if (*at == '\'')
            buffer_add_text(&quoted, apostrophe);
        else if (*at == '\\')
            buffer_add_text(&quoted, backslash);
        else
            buffer_add(&quoted, at, 1);
    }
    buffer_add_text(&quoted, "'");
    return buffer_take(&quoted);
}

char *escape_sh(const char *text)
{
    return quote(text, "'\\''", "\\");
}

char *escape_fish(const char *text)
{
    return quote(text, "\\'", "\\\\");
}
