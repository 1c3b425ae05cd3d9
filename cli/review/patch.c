#include "cli/review/patch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/review/summary.h"
#include "common/escape.h"
#include "common/text.h"

static bool wants_colour(void)
{
    const char *no_colour = getenv("NO_COLOR");
    return isatty(STDOUT_FILENO) && !text_equal(getenv("TERM"), "dumb") &&
           !(no_colour && *no_colour);
}

static const char *colour_of(char first)
{
    switch (first) {
    case '+':
        return "\033[32m";
    case '-':
        return "\033[31m";
    case '@':
        return "\033[36m";
    default:
        return NULL;
    }
}

/* Line by line, so that a carriage return at a line's end shows too. */
static void print_hunks(const char *hunks)
{
    const bool is_coloured = wants_colour();
    while (*hunks) {
        const size_t length = strcspn(hunks, "\n");
        AUTO_FREE char *line = text_slice(hunks, length);
        AUTO_FREE char *safe = escape_terminal(line, ESCAPE_KEEP_LINES);
        const char *colour = is_coloured ? colour_of(*line) : NULL;
        if (colour)
            printf("%s%s\033[0m\n", colour, safe);
        else
            puts(safe);
        hunks += length + (hunks[length] == '\n');
    }
}

static void print_modes(const json_t *change)
{
    const char *old_mode = json_text(change, "old_mode");
    const char *new_mode = json_text(change, "new_mode");
    if (review_change_is(change, "added")) {
        output_line("new file mode %s", new_mode);
    } else if (review_change_is(change, "removed")) {
        output_line("deleted file mode %s", old_mode);
    } else if (!text_equal(old_mode, new_mode)) {
        output_line("old mode %s", old_mode);
        output_line("new mode %s", new_mode);
    }
}

static void print_content(const json_t *change, const char *old_name, const char *new_name)
{
    const char *before = review_change_is(change, "added") ? "/dev/null" : old_name;
    const char *after = review_change_is(change, "removed") ? "/dev/null" : new_name;
    if (json_flag(change, "binary")) {
        output_line("Binary files %s and %s differ", before, after);
    } else if (*json_text(change, "patch")) {
        output_line("--- %s", before);
        output_line("+++ %s", after);
        print_hunks(json_text(change, "patch"));
    }
}

void review_print_patch(const json_t *change)
{
    const bool is_renamed = review_change_is(change, "renamed");
    const char *path = json_text(change, "path");
    const char *from = is_renamed ? json_text(change, "from") : path;
    AUTO_FREE char *old_name = text_format("a/%s", from);
    AUTO_FREE char *new_name = text_format("b/%s", path);
    AUTO_FREE char *marks = review_marks(change);
    if (*marks)
        output_line("# %s", marks);
    if (*json_text(change, "refused")) {
        output_line("# left out: %s", path);
        return;
    }
    output_line("diff --git %s %s", old_name, new_name);
    print_modes(change);
    if (is_renamed) {
        output_line("rename from %s", from);
        output_line("rename to %s", path);
    }
    print_content(change, old_name, new_name);
    if (json_flag(change, "patch_cut"))
        output_line("# not all of this change is shown, but apply writes all of it; a diff of this "
                    "path alone may show more");
}
