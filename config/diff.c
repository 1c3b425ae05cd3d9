#include "config/diff.h"

#include <string.h>
#include <sys/param.h>

#include "common/text.h"

/* Past this many pairs of lines, the old text is shown as removed and the new as added. */
enum {
    COMPARISON_LIMIT = 4000000
};

static json_t *split(const char *text)
{
    json_t *lines = json_array();
    while (text && *text) {
        const size_t length = strcspn(text, "\n");
        json_array_append_new(lines, json_stringn(text, length));
        text += length + (text[length] != '\0');
    }
    return lines;
}

static void add(json_t *result, char mark, const json_t *lines, size_t index)
{
    AUTO_FREE char *line = text_format("%c %s", mark, json_text_item(lines, index));
    json_array_append_new(result, json_printable(line));
}

json_t *diff_lines(const char *before, const char *after)
{
    json_auto_t *old = split(before);
    json_auto_t *new = split(after);
    const size_t rows = json_array_size(old), columns = json_array_size(new), width = columns + 1;
    const bool small = (rows + 1) * width <= COMPARISON_LIMIT;

    /* The length of the longest common run from each pair of lines onward. */
    AUTO_FREE uint16_t *common = memory_new(small ? (rows + 1) * width * sizeof(*common) : 0);
    for (size_t i = rows; small && i-- > 0;) {
        for (size_t j = columns; j-- > 0;) {
            uint16_t *here = &common[i * width + j];
            const bool equal = json_equal(json_array_get(old, i), json_array_get(new, j));
            *here = (uint16_t)(equal ? here[width + 1] + 1 : MAX(here[width], here[1]));
        }
    }

    json_t *result = json_array();
    for (size_t i = 0, j = 0; i < rows || j < columns;) {
        if (json_equal(json_array_get(old, i), json_array_get(new, j))) {
            add(result, ' ', old, i++);
            j++;
        } else if (i < rows && (j == columns || !small ||
                                common[(i + 1) * width + j] >= common[i * width + j + 1])) {
            add(result, '-', old, i++);
        } else {
            add(result, '+', new, j++);
        }
    }
    return result;
}
