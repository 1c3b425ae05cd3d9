#include <string.h>

#include "common/text.h"
#include "daemon/init/formats/key_values.h"

static void cut_comment(char *line)
{
    for (char *at = line; *at; at++) {
        if ((*at == '#' || *at == ';') && (at == line || at[-1] == ' ' || at[-1] == '\t')) {
            *at = '\0';
            return;
        }
    }
}

/* Quotes belong to no key or URL, and Java's properties write a colon as "\:". */
static void drop_quoting(char *line)
{
    char *kept = line;
    for (const char *at = line; *at; at++)
        if (*at != '"' && *at != '\'' && !text_starts(at, "\\:"))
            *kept++ = *at;
    *kept = '\0';
}

/* pip lets a list go on in indented lines. */
static bool continues_value(const char *line, const char *start)
{
    const size_t length = strcspn(start, ":= \t");
    return start != line && text_starts(start + length, "://");
}

void key_values_read_ini(const char *text, struct key_values *values)
{
    AUTO_FREE char *copy = text_copy(text);
    const struct key_path top = {""};
    struct key_path section = top, path = top;
    for (char *rest = copy, *line; (line = strsep(&rest, "\r\n"));) {
        cut_comment(line);
        drop_quoting(text_trim(line));
        const char *start = line + strspn(line, " \t");
        if (!*start)
            continue;
        if (*start == '[') {
            section = key_values_descend(&top, start + 1, strcspn(start + 1, "]"));
            continue;
        }
        if (!continues_value(line, start)) {
            start += text_starts(start, "export ") ? strlen("export ") : 0;
            const size_t length = strcspn(start, "= \t");
            const bool has_colon = length > 0 && start[length - 1] == ':';
            path = key_values_descend(&section, start, length - has_colon);
            start += length + strspn(start + length, "= \t");
        }
        key_values_add(values, path.text, start, strlen(start), 0);
    }
}
