#include "share/host/fold.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <unicase.h>
#include <unictype.h>
#include <uninorm.h>
#include <unistr.h>

#include "common/buffer.h"
#include "common/text.h"

static bool is_ascii(const char *name, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (!isascii(name[i]))
            return false;
    return true;
}

static void add_unicode(struct buffer *folded, const uint8_t *name, size_t length)
{
    size_t size = 0;
    AUTO_FREE uint8_t *text = u8_casefold(name, length, NULL, UNINORM_NFC, NULL, &size);
    for (size_t at = 0; at < size;) {
        ucs4_t character;
        const size_t step = (size_t)u8_mbtouc(&character, text + at, size - at);
        if (!uc_is_property_default_ignorable_code_point(character))
            buffer_add(folded, text + at, step);
        at += step;
    }
}

static void add_name(struct buffer *folded, const char *name, size_t length)
{
    const size_t start = folded->length;
    if (!is_ascii(name, length))
        add_unicode(folded, (const uint8_t *)name, length);
    if (folded->length == start)
        buffer_add(folded, name, length);
    for (size_t i = start; i < folded->length; i++)
        folded->data[i] = (char)tolower((unsigned char)folded->data[i]);
    /* The backslash is that of a pattern's "\ ". */
    size_t end = folded->length;
    while (end > start && strchr(". \\", folded->data[end - 1]))
        end--;
    if (end > start)
        folded->length = end;
}

char *fold_path(const char *path)
{
    AUTO_BUFFER struct buffer folded = {0};
    for (const char *name = path;; name++) {
        const size_t length = strcspn(name, "/");
        add_name(&folded, name, length);
        name += length;
        if (!*name)
            return text_slice(folded.data, folded.length);
        buffer_add(&folded, "/", 1);
    }
}

void cut_advance(struct cut *cut)
{
    const char *slash = strchr(cut->rest, '/');
    cut->rest = slash ? slash + 1 : NULL;
    cut->folded_rest = slash ? strchr(cut->folded_rest, '/') + 1 : NULL;
}

char *cut_folder(const struct cut *cut)
{
    const size_t with_slash = (size_t)(cut->rest - cut->path);
    return text_slice(cut->path, with_slash > 1 ? with_slash - 1 : 1);
}
