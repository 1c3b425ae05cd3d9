#include <string.h>

#include "common/text.h"
#include "daemon/init/formats/key_values.h"

struct element {
    struct key_path path;
    size_t group;
};

struct reader {
    struct element open[KEY_VALUES_DEPTH_LIMIT];
    size_t depth, groups;
    struct key_values *values;
};

static void take_text(struct reader *reader, const char *start, const char *end)
{
    AUTO_FREE char *text = text_slice(start, (size_t)(end - start));
    const char *bare = text_trim(text + strspn(text, " \t\r\n"));
    if (*bare && reader->depth > 0)
        key_values_add(reader->values, reader->open[reader->depth].path.text, bare, strlen(bare),
                       reader->open[reader->depth - 1].group);
}

/* `tag` follows the "<", and `end` is at the ">". */
static bool take_tag(struct reader *reader, const char *tag, const char *end)
{
    if (*tag == '?' || *tag == '!' || end[-1] == '/')
        return true;
    if (*tag == '/') {
        if (reader->depth == 0)
            return false;
        reader->depth--;
        return true;
    }
    if (reader->depth + 1 == KEY_VALUES_DEPTH_LIMIT)
        return false;
    const struct element *parent = &reader->open[reader->depth++];
    reader->open[reader->depth] =
        (struct element){.path = key_values_descend(&parent->path, tag, strcspn(tag, " \t\r\n>")),
                         .group = ++reader->groups};
    return true;
}

/* Takes what begins at a "<". Gives what follows it, or NULL. */
static const char *take_markup(struct reader *reader, const char *at)
{
    static const char data[] = "<![CDATA[";
    if (text_starts(at, "<!--")) {
        const char *end = strstr(at, "-->");
        return end ? end + strlen("-->") : NULL;
    }
    if (text_starts(at, data)) {
        const char *end = strstr(at, "]]>");
        if (end)
            take_text(reader, at + strlen(data), end);
        return end ? end + strlen("]]>") : NULL;
    }
    const char *end = strchr(at, '>');
    return end && take_tag(reader, at + 1, end) ? end + 1 : NULL;
}

void key_values_read_xml(const char *text, struct key_values *values)
{
    struct reader reader = {.values = values};
    for (const char *markup; text && (markup = strchr(text, '<'));) {
        take_text(&reader, text, markup);
        text = take_markup(&reader, markup);
    }
    if (!text)
        values->incomplete = true;
}
