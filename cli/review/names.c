#include "cli/review/names.h"

#include <string.h>

#include "common/buffer.h"
#include "common/escape.h"
#include "common/text.h"

char *review_quote(const char *prefix, const char *path)
{
    AUTO_FREE char *safe = escape_terminal(path, ESCAPE_ONE_LINE);
    if (text_equal(safe, path) && !strpbrk(path, "\"\\"))
        return text_format("%s%s", prefix, path);
    struct buffer quoted = {0};
    buffer_printf(&quoted, "\"%s", prefix);
    for (const unsigned char *at = (const unsigned char *)path; *at; at++) {
        if (*at == '"' || *at == '\\')
            buffer_printf(&quoted, "\\%c", *at);
        else if (*at < ' ' || *at > '~')
            buffer_printf(&quoted, "\\%03o", *at);
        else
            buffer_add(&quoted, at, 1);
    }
    buffer_add_text(&quoted, "\"");
    return buffer_take(&quoted);
}
