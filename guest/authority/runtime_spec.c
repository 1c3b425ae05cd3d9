#include "guest/authority/runtime_spec.h"

#include <string.h>

#include "common/os/file.h"
#include "common/units.h"

/* No string can hold this, since its quotes would be escaped. */
#define OPENING "{\"yard.digits\":\""
#define CLOSING "\"}"

enum {
    SAFE_DIGITS = 18
};

static size_t string_length(const char *text)
{
    size_t length = 1;
    while (text[length] && text[length] != '"')
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return text[length] ? length + 1 : length;
}

json_t *runtime_spec_parse(const char *text)
{
    AUTO_BUFFER struct buffer safe = {0};
    while (*text) {
        const size_t digits = strspn(text, "-0123456789");
        size_t length = digits;
        if (*text == '"')
            length = string_length(text);
        else if (!digits)
            length = strcspn(text, "\"-0123456789");
        if (digits > SAFE_DIGITS)
            buffer_printf(&safe, OPENING "%.*s" CLOSING, (int)length, text);
        else
            buffer_add(&safe, text, length);
        text += length;
    }
    return json_loads(buffer_text(&safe), 0, NULL);
}

json_t *runtime_spec_read(const char *path)
{
    AUTO_BUFFER struct buffer text = {0};
    struct error ignored;
    if (file_read(path, 64 * MIB, &text, &ignored) < 0)
        return NULL;
    return runtime_spec_parse(buffer_text(&text));
}

char *runtime_spec_format(const json_t *document)
{
    AUTO_FREE char *safe = json_dumps(document, JSON_COMPACT);
    if (!safe)
        return NULL;
    struct buffer text = {0};
    const char *rest = safe;
    for (const char *opening; (opening = strstr(rest, OPENING));) {
        const char *digits = opening + strlen(OPENING);
        const size_t length = strspn(digits, "-0123456789");
        /* Labels are the user's, and one of them may have that name. */
        if (length <= SAFE_DIGITS || strncmp(digits + length, CLOSING, strlen(CLOSING)) != 0) {
            buffer_add(&text, rest, (size_t)(digits - rest));
            rest = digits;
            continue;
        }
        buffer_add(&text, rest, (size_t)(opening - rest));
        buffer_add(&text, digits, length);
        rest = digits + length + strlen(CLOSING);
    }
    buffer_add_text(&text, rest);
    return buffer_take(&text);
}
