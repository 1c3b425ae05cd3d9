#include "cli/output.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/buffer.h"
#include "common/escape.h"
#include "common/net/refusal_notes.h"
#include "common/os/io.h"
#include "common/text.h"

#define CLEAR_LINE "\r\033[K"

enum {
    COLUMN_LIMIT = 12,
    USUAL_WIDTH = 80,
    NARROWEST = 20,
};

static bool parent_may_redraw;
/* stderr's own lock guards these. */
static bool progress_shown;
static bool foreign_line_open;

bool output_can_redraw(void)
{
    return isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb");
}

void output_end_progress(void)
{
    flockfile(stderr);
    if (progress_shown || parent_may_redraw)
        fputs(CLEAR_LINE, stderr);
    progress_shown = false;
    funlockfile(stderr);
}

void output_expect_progress(void)
{
    parent_may_redraw = output_can_redraw();
}

int output_foreign(int fd, const char *data, size_t length)
{
    flockfile(stderr);
    output_end_progress();
    if (length > 0)
        foreign_line_open = data[length - 1] != '\n';
    const int result = io_write(fd, data, length);
    funlockfile(stderr);
    return result;
}

/* Gives 0 if it is not known. */
static size_t terminal_width(void)
{
    struct winsize window = {0};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &window) < 0 ? 0 : window.ws_col;
}

/* A line that wrapped could not be cleared. */
static void redraw(const char *text)
{
    const size_t width = terminal_width();
    size_t length = MIN(strlen(text), (width ? width : USUAL_WIDTH) - 1);
    while (length && (text[length] & 0xc0) == 0x80)
        length--;
    fprintf(stderr, CLEAR_LINE "%.*s", (int)length, text);
    progress_shown = true;
}

void output_progress(const char *text, bool in_place)
{
    AUTO_FREE char *safe = escape_terminal(text, ESCAPE_ONE_LINE);
    flockfile(stderr);
    if (foreign_line_open)
        fputc('\n', stderr);
    foreign_line_open = false;
    if (in_place)
        redraw(safe);
    else
        fprintf(stderr, "%s\n", safe);
    funlockfile(stderr);
}

/* Later lines are indented, so that none can pass for a message of yard's own. */
static void say(const char *label, const char *colour, const char *text)
{
    const char *no_colour = getenv("NO_COLOR");
    const bool coloured = output_can_redraw() && !(no_colour && *no_colour);
    AUTO_FREE char *safe = escape_terminal(text, ESCAPE_KEEP_LINES);
    flockfile(stderr);
    output_end_progress();
    fprintf(stderr, "%s%s%s", coloured ? colour : "", label, coloured ? "\033[0m" : "");
    for (char *rest = safe, *line; (line = strsep(&rest, "\n"));)
        fprintf(stderr, "%s%s\n", line == safe ? "" : "    ", line);
    foreign_line_open = false;
    funlockfile(stderr);
}

void output_error(const struct error *error)
{
    say("yard: ", "\033[1;31m", error->message);
    if (*error->hint)
        say("hint: ", "\033[1m", error->hint);
}

#define FORMATTED(text, format)                                                                    \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    AUTO_FREE char *(text) = text_vformat(format, arguments);                                      \
    va_end(arguments)

void output_notice(const char *format, ...)
{
    FORMATTED(text, format);
    say("note: ", "\033[33m", text);
}

void output_step(const char *format, ...)
{
    FORMATTED(text, format);
    say("", "", text);
}

void output_detail(const char *text)
{
    AUTO_FREE char *line = text_format("  | %s", text);
    output_progress(line, output_can_redraw() && terminal_width() >= NARROWEST);
}

void output_line(const char *format, ...)
{
    FORMATTED(text, format);
    AUTO_FREE char *safe = escape_terminal(text, ESCAPE_ONE_LINE);
    puts(safe);
}

void output_field(const char *label, const char *format, ...)
{
    FORMATTED(text, format);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        output_line("%-13s%s", line == text ? label : "", line);
}

static size_t characters(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

void output_table(const json_t *rows)
{
    size_t widths[COLUMN_LIMIT] = {0}, index;
    json_t *row;
    json_array_foreach (rows, index, row)
        for (size_t i = 0; i < json_array_size(row) && i < COLUMN_LIMIT; i++)
            widths[i] = MAX(widths[i], characters(json_text_item(row, i)));
    json_array_foreach (rows, index, row) {
        AUTO_BUFFER struct buffer line = {0};
        for (size_t i = 0; i < json_array_size(row) && i < COLUMN_LIMIT; i++)
            buffer_printf(&line, "%s%*s", json_text_item(row, i),
                          (int)(widths[i] - characters(json_text_item(row, i))) + 2, "");
        output_line("%s", line.data ? text_trim(line.data) : "");
    }
}

int output_json(const json_t *value)
{
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    putchar('\n');
    return 0;
}

void output_json_line(const json_t *value)
{
    json_dumpf(value, stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
    putchar('\n');
}

char *output_join(const json_t *list, const char *none)
{
    struct buffer text = {0};
    size_t index;
    json_t *item;
    json_array_foreach (list, index, item) {
        buffer_add_text(&text, index ? ", " : "");
        if (json_is_integer(item))
            buffer_printf(&text, "%lld", json_integer_value(item));
        else
            buffer_add_text(&text, json_text_item(list, index));
    }
    buffer_add_text(&text, text.length ? "" : none);
    return buffer_take(&text);
}

void output_refusals(const json_t *entries)
{
    AUTO_TEXT_LIST struct text_list notes = {0};
    refusal_notes_add(&notes, entries);
    for (size_t i = 0; i < notes.count; i++)
        output_notice("%s", notes.items[i]);
}

bool output_can_ask(void)
{
    return isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
}

bool output_ask(const char *question)
{
    AUTO_FREE char *safe = escape_terminal(question, ESCAPE_ONE_LINE);
    fprintf(stderr, "%s [y/N] ", safe);
    AUTO_BUFFER struct buffer answer = {0};
    for (int letter = getchar(); letter != EOF && letter != '\n'; letter = getchar())
        if (!isspace(letter))
            buffer_printf(&answer, "%c", tolower(letter));
    return text_equal(buffer_text(&answer), "y") || text_equal(buffer_text(&answer), "yes");
}

int output_confirm_loss(const char *what, bool forced, struct error *error)
{
    AUTO_FREE char *question = text_format("Delete %s?", what);
    if (forced)
        return 0;
    if (output_can_ask())
        return output_ask(question) ? 0 : error_fail(error, "nothing was deleted");
    error_set(error, ERROR_USAGE,
              "this deletes %s, and there is no terminal at which to ask you first", what);
    return error_hint(error, "to delete without being asked, add --force");
}
