#include "guest/builder/dockerfile/dockerfile.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/os/path.h"
#include "common/text.h"
#include "guest/builder/dockerfile/words.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

struct reader {
    const char *rest;
    size_t line;
};

static struct reader start_reading(const char *text)
{
    return (struct reader){text + (text_starts(text, BYTE_ORDER_MARK) ? 3 : 0), 0};
}

static char *next_line(struct reader *reader)
{
    if (!*reader->rest)
        return NULL;
    const size_t length = strcspn(reader->rest, "\n");
    const bool has_return = length > 0 && reader->rest[length - 1] == '\r';
    char *line = text_slice(reader->rest, length - has_return);
    reader->rest += length + (reader->rest[length] == '\n');
    reader->line++;
    return line;
}

int dockerfile_check_syntax(const char *image, struct error *error)
{
    const char *name = path_name(image);
    AUTO_FREE char *repository =
        text_format("/%.*s", (int)(name - image) + (int)strcspn(name, ":@ "), image);
    if (text_ends(repository, "/docker/dockerfile") ||
        text_ends(repository, "/docker/dockerfile-upstream"))
        return 0;
    return error_fail(error,
                      "yard cannot run the frontend %s: it builds with podman, which reads only "
                      "the syntax of docker/dockerfile",
                      image);
}

static int read_directives(struct reader reader, struct dockerfile *dockerfile, struct error *error)
{
    for (;;) {
        AUTO_FREE char *line = next_line(&reader);
        char name[16], value[512];
        if (!line || sscanf(line, " # %15[A-Za-z] = %511[^\n]", name, value) != 2)
            return 0;
        text_trim(value);
        if (strcasecmp(name, "syntax") == 0) {
            if (dockerfile_check_syntax(value, error) < 0)
                return -1;
        } else if (strcasecmp(name, "escape") == 0) {
            if (!text_equal(value, "\\") && !text_equal(value, "`"))
                return error_fail(error, "the escape character must be \\ or `, not %s", value);
            dockerfile->escape = value[0];
        } else if (strcasecmp(name, "check") == 0) {
            dockerfile->wants_checks = strstr(value, "error=true");
        } else {
            return 0;
        }
    }
}

/* Joins continued lines, and leaves out comments and empty ones. NULL at the end. */
static char *next_instruction(struct reader *reader, char escape, size_t *first_line)
{
    AUTO_BUFFER struct buffer joined = {0};
    for (bool continued = true; continued;) {
        AUTO_FREE char *line = next_line(reader);
        if (!line)
            break;
        const char *start = line + strspn(line, WORDS_SPACE);
        if (!*start || *start == '#')
            continue;
        if (joined.length == 0)
            *first_line = reader->line;
        const size_t length = strlen(text_trim(line));
        continued = line[length - 1] == escape;
        if (continued)
            line[length - 1] = '\0';
        buffer_add_text(&joined, joined.length == 0 ? start : line);
    }
    return joined.length > 0 ? text_trim(buffer_take(&joined)) : NULL;
}

static int read_heredoc(struct reader *reader, const char *name, bool without_tabs,
                        struct instruction *instruction, struct error *error)
{
    for (;;) {
        AUTO_FREE char *line = next_line(reader);
        if (!line)
            return error_fail(error, "line %zu of the Dockerfile: unterminated heredoc %s",
                              instruction->line, name);
        buffer_printf(&instruction->heredocs, "%s\n", line);
        if (text_equal(line + (without_tabs ? strspn(line, "\t") : 0), name))
            return 0;
    }
}

static int read_heredocs(struct reader *reader, struct instruction *instruction,
                         struct error *error)
{
    for (const char *rest = instruction->arguments; *rest;) {
        AUTO_FREE char *word = words_next(&rest);
        const char *marker = word + strspn(word, "0123456789");
        if (!text_starts(marker, "<<") || strchr(marker + 2, '<'))
            continue;
        const bool without_tabs = marker[2] == '-';
        const char *attached = marker + 2 + without_tabs;
        AUTO_FREE char *detached = *attached ? NULL : words_next(&rest);
        AUTO_FREE char *name = words_unquote(detached ? detached : attached);
        /* With a space it may be a shift, as in $((1 << 4)). */
        if (!*attached && !text_is_plain(name, "_-."))
            continue;
        if (read_heredoc(reader, name, without_tabs, instruction, error) < 0)
            return -1;
    }
    return 0;
}

static bool takes_heredocs(const char *keyword, const char *arguments)
{
    AUTO_FREE char *trigger = strcasecmp(keyword, "ONBUILD") == 0 ? words_next(&arguments) : NULL;
    const char *name = trigger ? trigger : keyword;
    return !strcasecmp(name, "RUN") || !strcasecmp(name, "COPY") || !strcasecmp(name, "ADD");
}

static void split(struct instruction *instruction)
{
    const char *rest = instruction->written;
    instruction->keyword = words_next(&rest);
    for (char *letter = instruction->keyword; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    while (text_starts(rest, "--")) {
        AUTO_FREE char *flag = words_next(&rest);
        text_list_add(&instruction->flags, flag);
    }
    instruction->arguments = text_copy(rest);
}

static int check_keyword(const struct instruction *instruction, struct error *error)
{
    static const char *const keywords[] = {
        "ADD",    "ARG",   "CMD",         "COPY",  "ENTRYPOINT", "ENV",
        "EXPOSE", "FROM",  "HEALTHCHECK", "LABEL", "MAINTAINER", "ONBUILD",
        "RUN",    "SHELL", "STOPSIGNAL",  "USER",  "VOLUME",     "WORKDIR",
    };
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (text_equal(instruction->keyword, keywords[i]))
            return 0;
    return error_fail(error, "line %zu of the Dockerfile: unknown instruction: %s",
                      instruction->line, instruction->keyword);
}

int dockerfile_parse(const char *text, struct dockerfile *dockerfile, struct error *error)
{
    struct reader reader = start_reading(text);
    dockerfile->escape = '\\';
    if (read_directives(reader, dockerfile, error) < 0)
        return -1;
    size_t line = 0;
    for (char *written; (written = next_instruction(&reader, dockerfile->escape, &line));) {
        if (!*written) {
            free(written);
            continue;
        }
        dockerfile->instructions = memory_resize(dockerfile->instructions, dockerfile->count + 1,
                                                 sizeof(struct instruction));
        struct instruction *instruction = &dockerfile->instructions[dockerfile->count++];
        *instruction = (struct instruction){.line = line, .written = written};
        split(instruction);
        if (check_keyword(instruction, error) < 0)
            return -1;
        if (takes_heredocs(instruction->keyword, instruction->arguments) &&
            read_heredocs(&reader, instruction, error) < 0)
            return -1;
    }
    return dockerfile->count > 0 ? 0 : error_fail(error, "the Dockerfile cannot be empty");
}

void dockerfile_free(struct dockerfile *dockerfile)
{
    for (size_t i = 0; i < dockerfile->count; i++) {
        struct instruction *instruction = &dockerfile->instructions[i];
        free(instruction->written);
        free(instruction->keyword);
        free(instruction->arguments);
        text_list_free(&instruction->flags);
        buffer_free(&instruction->heredocs);
    }
    free(dockerfile->instructions);
    *dockerfile = (struct dockerfile){0};
}

void dockerfile_parse_ignored(const char *text, struct text_list *patterns)
{
    for (struct reader reader = start_reading(text);;) {
        AUTO_FREE char *line = next_line(&reader);
        if (!line)
            return;
        const char *pattern = text_trim(line + strspn(line, WORDS_SPACE));
        if (line[0] == '#' || !*pattern)
            continue;
        const bool negated = *pattern == '!';
        pattern += negated;
        pattern += strspn(pattern, WORDS_SPACE);
        /* The client tidies the rest of a pattern itself. */
        pattern += strspn(pattern, "/");
        if (*pattern)
            text_list_add_format(patterns, "%s%s", negated ? "!" : "", pattern);
    }
}
