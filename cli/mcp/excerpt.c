#include "cli/mcp/excerpt.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "common/text.h"

enum {
    LINE_LIMIT = 200
};

void excerpt_add(struct excerpt *excerpt, const char *data, size_t length)
{
    const size_t for_head = MIN(length, excerpt->head_limit - excerpt->head.length);
    buffer_add(&excerpt->head, data, for_head);
    buffer_add(&excerpt->tail, data + for_head, length - for_head);
    buffer_keep_tail(&excerpt->tail, excerpt->tail_limit);
    excerpt->total += length;
}

uint64_t excerpt_cut_bytes(const struct excerpt *excerpt)
{
    return excerpt->total - excerpt->head.length - excerpt->tail.length;
}

static void add_without_nul(struct buffer *text, const struct buffer *bytes)
{
    for (size_t i = 0; i < bytes->length; i++) {
        if (bytes->data[i])
            buffer_add(text, &bytes->data[i], 1);
        else
            buffer_add_text(text, "\\x00");
    }
}

static char *join(const struct excerpt *excerpt)
{
    struct buffer text = {0};
    add_without_nul(&text, &excerpt->head);
    if (excerpt_cut_bytes(excerpt))
        buffer_printf(&text, "\n[%" PRIu64 " bytes were cut here]\n", excerpt_cut_bytes(excerpt));
    add_without_nul(&text, &excerpt->tail);
    return buffer_take(&text);
}

json_t *excerpt_to_json(const struct excerpt *excerpt)
{
    AUTO_FREE char *text = join(excerpt);
    return json_printable(text);
}

char *excerpt_last_line(const struct excerpt *excerpt)
{
    AUTO_FREE char *text = text_trim(join(excerpt));
    const size_t end = strlen(text);
    size_t start = end;
    while (start && text[start - 1] != '\n' && text[start - 1] != '\r')
        start--;
    return text_slice(text + start, MIN(end - start, LINE_LIMIT));
}

void excerpt_free(struct excerpt *excerpt)
{
    buffer_free(&excerpt->head);
    buffer_free(&excerpt->tail);
}
