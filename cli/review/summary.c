#include "cli/review/summary.h"

#include "cli/output.h"
#include "common/buffer.h"
#include "common/text.h"

static const struct {
    const char *field, *total;
} marks[] = {
    {"refused", "refused"},
    {"conflict", "in conflict"},
    {"risk", "with a risk"},
};

bool review_change_is(const json_t *change, const char *word)
{
    return text_equal(json_text(change, "change"), word);
}

char *review_marks(const json_t *change)
{
    struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        const char *reason = json_text(change, marks[i].field);
        if (*reason)
            buffer_printf(&text, "%s%s: %s", text.length ? "; " : "", marks[i].field, reason);
    }
    if (json_flag(change, "merged"))
        buffer_printf(&text, "%smerged with your edits", text.length ? "; " : "");
    return buffer_take(&text);
}

static char *describe_size(const json_t *change)
{
    if (json_flag(change, "binary"))
        return text_copy("binary");
    if (text_equal(json_text(change, "kind"), "link"))
        return text_copy("link");
    return text_format("+%ju -%ju", (uintmax_t)json_count(change, "added_lines"),
                       (uintmax_t)json_count(change, "removed_lines"));
}

static char *describe_name(const json_t *change)
{
    const char *path = json_text(change, "path");
    const char *from = json_text(change, "from");
    return *from ? text_format("%s => %s", from, path) : text_copy(path);
}

/* The marks have a line of their own, which no name can imitate or push out of sight. */
void review_print_list(const json_t *changes)
{
    size_t index;
    const json_t *change;
    json_array_foreach (changes, index, change) {
        AUTO_FREE char *size = describe_size(change);
        AUTO_FREE char *name = describe_name(change);
        AUTO_FREE char *remarks = review_marks(change);
        output_line("%-8s  %-11s  %s", json_text(change, "change"), size, name);
        if (*remarks)
            output_line("  ! %s", remarks);
    }
}

char *review_totals(const json_t *changes)
{
    const size_t count = json_array_size(changes);
    size_t marked[COUNT_OF(marks)] = {0};
    uintmax_t added = 0;
    uintmax_t removed = 0;
    for (size_t index = 0; index < count; index++) {
        const json_t *change = json_array_get(changes, index);
        added += json_count(change, "added_lines");
        removed += json_count(change, "removed_lines");
        for (size_t i = 0; i < COUNT_OF(marks); i++)
            marked[i] += *json_text(change, marks[i].field) != '\0';
    }
    struct buffer text = {0};
    buffer_printf(&text, "%zu file%s changed, +%ju -%ju", count, count == 1 ? "" : "s", added,
                  removed);
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (marked[i])
            buffer_printf(&text, "; %zu %s", marked[i], marks[i].total);
    return buffer_take(&text);
}
