#include "provision/checksums.h"

#include <ctype.h>
#include <string.h>

#include "common/text.h"

#define BLANKS " \t"

enum {
    HEX_LENGTH = 64
};

static char *after(char *text, const char *prefix)
{
    return text_starts(text, prefix) ? text + strlen(prefix) : text;
}

/* Ends the line after its checksum, and gives the name. A star marks sha256sum's binary mode. */
static const char *cut_name(char *line)
{
    char *end = line + strcspn(line, BLANKS);
    char *name = end + strspn(end, BLANKS);
    *end = '\0';
    return after(after(name, "*"), "./");
}

static bool make_lower_hex(char *text)
{
    for (char *at = text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return strlen(text) == HEX_LENGTH && strspn(text, "0123456789abcdef") == HEX_LENGTH;
}

static int search(char *text, const char *name, const char **found, struct error *error)
{
    for (char *line; (line = strsep(&text, "\n"));) {
        line += strspn(text_trim(line), BLANKS);
        if (*line == '#' || !text_equal(cut_name(line), name))
            continue;
        if (!make_lower_hex(line))
            return error_fail(error, "its line for %s has no SHA-256 checksum", name);
        if (*found && !text_equal(*found, line))
            return error_fail(error, "it has two different checksums for %s", name);
        *found = line;
    }
    return *found ? 0 : error_fail(error, "it has no line for %s", name);
}

char *checksums_find(const struct buffer *list, const char *name, struct error *error)
{
    AUTO_FREE char *text = text_copy(buffer_text(list));
    const char *found = NULL;
    if (strlen(text) != list->length) {
        error_record(error, ERROR_FAILED, "it is not text in ASCII or UTF-8");
        return NULL;
    }
    if (search(text + text_bom_length(text), name, &found, error) < 0)
        return NULL;
    return text_format("sha256:%s", found);
}
