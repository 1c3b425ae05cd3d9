/* The images that a Dockerfile names, and what its commands fetch. */
#include <fnmatch.h>
#include <string.h>

#include "common/buffer.h"
#include "common/text.h"
#include "daemon/init/repo/container_hosts.h"

enum {
    STAGE_LIMIT = 200
};

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_CASEFOLD) == 0;
}

struct dockerfile {
    const struct repo_file *file;
    struct variables variables;
    struct text_list stages;
};

static void add_source(struct dockerfile *dockerfile, const char *name)
{
    for (size_t i = 0; i < dockerfile->stages.count; i++)
        if (strcasecmp(name, dockerfile->stages.items[i]) == 0)
            return;
    if (name[strspn(name, "0123456789")])
        container_hosts_add_image(dockerfile->file, name);
}

static void read_from(struct dockerfile *dockerfile, char *arguments)
{
    char *rest = NULL;
    const char *image = strtok_r(arguments, " \t\"", &rest);
    while (image && text_starts(image, "--"))
        image = strtok_r(NULL, " \t\"", &rest);
    if (!image)
        return;
    add_source(dockerfile, image);
    const char *as = strtok_r(NULL, " \t", &rest);
    const char *stage = as ? strtok_r(NULL, " \t", &rest) : NULL;
    if (stage && dockerfile->stages.count < STAGE_LIMIT)
        text_list_add(&dockerfile->stages, stage);
}

/* COPY --from=IMAGE, and RUN --mount=from=IMAGE. */
static void read_options(struct dockerfile *dockerfile, const char *arguments)
{
    while (text_starts(arguments, "--")) {
        AUTO_FREE char *option = text_slice(arguments, strcspn(arguments, " \t"));
        char *from = strstr(option, "from=");
        arguments += strlen(option);
        arguments += strspn(arguments, " \t");
        if (from) {
            from[strcspn(from, ",")] = '\0';
            add_source(dockerfile, from + strlen("from="));
        }
    }
}

static void define(struct dockerfile *dockerfile, const char *name, const char *value)
{
    const struct variables *arguments = dockerfile->file->arguments;
    if (arguments && variables_get(arguments, name))
        return;
    container_hosts_add_variable(dockerfile->file, name, value);
    variables_set(&dockerfile->variables, name, value);
}

static void read_variables(struct dockerfile *dockerfile, char *arguments)
{
    for (char *word; (word = strsep(&arguments, " \t"));) {
        const char *name = strsep(&word, "=");
        const char *value = word ? word : arguments;
        if (!value)
            continue;
        value += strspn(value, "\"'");
        AUTO_FREE char *bare = text_slice(value, strcspn(value, "\"' \t"));
        define(dockerfile, name, bare);
    }
}

static void read_command(const struct repo_file *file, const char *command)
{
    container_hosts_note_tools(file, command);
    container_hosts_add_downloads(file, command);
}

static void read_instruction(struct dockerfile *dockerfile, char *line)
{
    const char *name = strsep(&line, " \t");
    if (!line)
        return;
    line += strspn(line, " \t");
    if (matches("FROM", name))
        read_from(dockerfile, line);
    if (matches("ARG", name) || matches("ENV", name))
        read_variables(dockerfile, line);
    if (matches("COPY", name) || matches("RUN", name))
        read_options(dockerfile, line);
    if (matches("RUN", name) || matches("ADD", name))
        read_command(dockerfile->file, line);
}

/* Takes the lines of a here-document, as in RUN <<END, if the instruction has one. */
static void read_here_document(struct dockerfile *dockerfile, const char *instruction, char **rest)
{
    const char *mark = strstr(instruction, "<<");
    if (!mark)
        return;
    mark += strlen("<<");
    mark += strspn(mark, "-\"'");
    AUTO_FREE char *end = text_slice(mark, strspn(mark, VARIABLE_NAME));
    if (!*end || strchr("0123456789", *end))
        return;
    const bool runs = matches("RUN*", instruction);
    for (char *line; (line = strsep(rest, "\n"));) {
        line = text_trim(line + strspn(line, " \t"));
        if (text_equal(line, end))
            return;
        AUTO_FREE char *command = variables_expand(&dockerfile->variables, line);
        if (runs && *line != '#')
            read_command(dockerfile->file, command);
    }
}

void repo_file_read_dockerfile(const struct repo_file *file)
{
    struct dockerfile dockerfile = {.file = file};
    for (size_t i = 0; file->arguments && i < file->arguments->values.count; i++) {
        const struct key_value *argument = &file->arguments->values.items[i];
        variables_set(&dockerfile.variables, argument->path, argument->value);
    }
    AUTO_FREE char *copy = text_copy(file->text);
    AUTO_BUFFER struct buffer joined = {0};
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        line = text_trim(line + strspn(line, " \t"));
        if (!*line || *line == '#')
            continue;
        const bool goes_on = text_ends(line, "\\");
        buffer_add(&joined, line, strlen(line) - goes_on);
        if (goes_on)
            continue;
        AUTO_FREE char *written = buffer_take(&joined);
        AUTO_FREE char *instruction = variables_expand(&dockerfile.variables, written);
        read_here_document(&dockerfile, instruction, &rest);
        read_instruction(&dockerfile, instruction);
    }
    variables_free(&dockerfile.variables);
    text_list_free(&dockerfile.stages);
}
