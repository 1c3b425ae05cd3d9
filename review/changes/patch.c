#include "review/changes/patch.h"

#include <git2.h>
#include <string.h>

#include "common/escape.h"
#include "common/text.h"

struct writer {
    struct patch patch;
    size_t limit;
};

static void add_line(struct writer *writer, const char *mark, const char *line, size_t length)
{
    struct patch *patch = &writer->patch;
    if (patch->is_cut)
        return;
    const bool has_end = length && line[length - 1] == '\n';
    AUTO_FREE char *raw = text_slice(line, length - has_end);
    AUTO_FREE char *safe = escape_terminal(raw, ESCAPE_KEEP_LINES);
    patch->is_cut = patch->text.length + strlen(mark) + strlen(safe) >= writer->limit;
    if (!patch->is_cut)
        buffer_printf(&patch->text, "%s%s\n", mark, safe);
}

static int take_hunk(const git_diff_delta *delta, const git_diff_hunk *hunk, void *context)
{
    (void)delta;
    add_line(context, "", hunk->header, hunk->header_len);
    return 0;
}

static int take_line(const git_diff_delta *delta, const git_diff_hunk *hunk,
                     const git_diff_line *line, void *context)
{
    static const char no_end[] = "\\ No newline at end of file";
    (void)delta;
    (void)hunk;
    struct writer *writer = context;
    writer->patch.added_lines += line->origin == GIT_DIFF_LINE_ADDITION;
    writer->patch.removed_lines += line->origin == GIT_DIFF_LINE_DELETION;
    const char mark[] = {line->origin, '\0'};
    if (strchr(" +-", line->origin))
        add_line(writer, mark, line->content, line->content_len);
    else
        add_line(writer, "", no_end, strlen(no_end));
    return 0;
}

struct patch patch_between(const struct content *before, const struct content *after, size_t limit)
{
    struct writer writer = {.limit = limit};
    git_diff_options options;
    git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
    options.flags = GIT_DIFF_FORCE_TEXT | GIT_DIFF_INDENT_HEURISTIC;
    if (git_diff_buffers(before->data, before->size, NULL, after->data, after->size, NULL, &options,
                         NULL, NULL, take_hunk, take_line, &writer) < 0)
        writer.patch.is_cut = true;
    return writer.patch;
}
