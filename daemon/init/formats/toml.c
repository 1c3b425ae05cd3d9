#include <string.h>

#include "common/text.h"
#include "daemon/init/formats/key_values.h"

struct reader {
    const char *at;
    struct key_values *values;
    size_t groups;
};

struct span {
    const char *start;
    size_t length;
};

/* White space, line ends and comments. */
static void skip_blanks(struct reader *reader)
{
    reader->at += strspn(reader->at, " \t\r\n");
    while (*reader->at == '#') {
        reader->at += strcspn(reader->at, "\n");
        reader->at += strspn(reader->at, " \t\r\n");
    }
}

static bool take(struct reader *reader, char character)
{
    skip_blanks(reader);
    if (*reader->at != character)
        return false;
    reader->at++;
    return true;
}

/* A string of any of the four kinds, whose escapes stay as they are; or a bare word. */
static bool read_scalar(struct reader *reader, const char *word_ends, struct span *span)
{
    static const char *const quotes[] = {"\"\"\"", "'''", "\"", "'"};
    skip_blanks(reader);
    for (size_t i = 0; i < COUNT_OF(quotes); i++) {
        if (!text_starts(reader->at, quotes[i]))
            continue;
        const char *start = reader->at + strlen(quotes[i]), *end = start;
        while (*end && !text_starts(end, quotes[i]))
            end += *end == '\\' && *quotes[i] == '"' && end[1] ? 2 : 1;
        *span = (struct span){start, (size_t)(end - start)};
        reader->at = *end ? end + strlen(quotes[i]) : end;
        return *end != '\0';
    }
    *span = (struct span){reader->at, strcspn(reader->at, word_ends)};
    reader->at += span->length;
    return span->length > 0;
}

/* Adds a key, which may have dots, to the path. */
static bool read_key(struct reader *reader, struct key_path *path)
{
    do {
        struct span part;
        if (!read_scalar(reader, " \t\r\n.=[]{},#", &part))
            return false;
        *path = key_values_descend(path, part.start, part.length);
    } while (take(reader, '.'));
    return true;
}

static bool read_value(struct reader *reader, const struct key_path *path, size_t group,
                       unsigned depth);

static bool read_pair(struct reader *reader, const struct key_path *table, size_t group,
                      unsigned depth)
{
    struct key_path path = *table;
    if (!read_key(reader, &path) || !take(reader, '='))
        return false;
    return read_value(reader, &path, group, depth);
}

static bool read_value(struct reader *reader, const struct key_path *path, size_t group,
                       unsigned depth)
{
    if (depth == KEY_VALUES_DEPTH_LIMIT)
        return false;
    if (take(reader, '[')) {
        for (; !take(reader, ']'); take(reader, ','))
            if (!read_value(reader, path, group, depth + 1))
                return false;
        return true;
    }
    if (take(reader, '{')) {
        const size_t inner = ++reader->groups;
        for (; !take(reader, '}'); take(reader, ','))
            if (!read_pair(reader, path, inner, depth + 1))
                return false;
        return true;
    }
    struct span value;
    if (!read_scalar(reader, "\r\n,]}#", &value))
        return false;
    key_values_add(reader->values, path->text, value.start, value.length, group);
    return true;
}

/* What follows the first bracket of [table] or [[table]]. */
static bool read_header(struct reader *reader, struct key_path *table)
{
    const bool is_list = take(reader, '[');
    *table = (struct key_path){""};
    if (!read_key(reader, table) || !take(reader, ']'))
        return false;
    return !is_list || take(reader, ']');
}

void key_values_read_toml(const char *text, struct key_values *values)
{
    struct reader reader = {.at = text, .values = values};
    struct key_path table = {""};
    size_t group = 0;
    for (skip_blanks(&reader); *reader.at && !values->incomplete; skip_blanks(&reader)) {
        const bool is_header = take(&reader, '[');
        if (is_header)
            group = ++reader.groups;
        if (is_header ? !read_header(&reader, &table) : !read_pair(&reader, &table, group, 0))
            values->incomplete = true;
    }
}
