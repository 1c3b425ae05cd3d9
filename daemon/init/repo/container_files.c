/* The images that compose files and Dockerfiles name, and what their commands fetch. */
#include <fnmatch.h>
#include <string.h>

#include "common/buffer.h"
#include "common/text.h"
#include "daemon/init/repo/repo_file.h"

#define VARIABLE_NAME "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

enum {
    LIST_LIMIT = 200 /* of a file's stages, and of its variables */
};

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_CASEFOLD) == 0;
}

/* A .env file holds secrets too, and is often the one file that is not committed. */
static const char *harmless_value(const struct key_values *variables, const char *name)
{
    static const char *const secrets[] = {"*PASS*", "*TOKEN*", "*SECRET*", "*KEY*", "*AUTH*"};
    for (size_t i = 0; i < COUNT_OF(secrets); i++)
        if (matches(secrets[i], name))
            return NULL;
    for (size_t i = 0; i < variables->count && i < LIST_LIMIT; i++)
        if (text_equal(variables->items[i].path, name))
            return variables->items[i].value;
    return NULL;
}

/*
 * Spells out a variable at the start of an image's name, which is where its registry is. The
 * values come from the repo's own files, never from the user's environment. Caller frees.
 */
static char *expand_start(const char *image, const struct key_values *variables)
{
    if (*image != '$')
        return text_copy(image);
    const bool braced = image[1] == '{';
    const char *start = image + 1 + braced;
    AUTO_FREE char *name = text_slice(start, strspn(start, VARIABLE_NAME));
    const char *after = start + strlen(name);
    const char *rest = braced ? strchr(after, '}') : after;
    if (!rest)
        return NULL;
    const char *value = harmless_value(variables, name);
    const char *fallback = after + (*after == ':');
    AUTO_FREE char *usual =
        braced && *fallback == '-' ? text_slice(fallback + 1, (size_t)(rest - fallback - 1)) : NULL;
    if (!value || !*value)
        value = usual;
    rest += braced;
    /* A value that is only a part of the host's name could carry a secret to a stranger. */
    if (!value || (*value && !strchr(value, '/') && *rest && *rest != '/' && *rest != ':'))
        return NULL;
    return text_format("%.512s%s", value, rest);
}

static void add_image(const struct repo_file *file, const char *written,
                      const struct key_values *variables)
{
    AUTO_FREE char *image = expand_start(written, variables);
    AUTO_FREE char *host = image ? text_slice(image, strcspn(image, "/")) : NULL;
    if (!image || (strchr(image, '/') && strchr(host, '$'))) {
        survey_note(file->survey, "%s names an image by a variable that has no value there",
                    file->path);
        return;
    }
    if (!*host || text_equal(image, "scratch"))
        return;
    const bool has_host =
        strchr(image, '/') && (strpbrk(host, ".:") || text_equal(host, "localhost"));
    struct url url;
    /* A registry on localhost is one inside the VM. */
    if (!url_of_host(has_host ? host : "docker.io", &url) || url_is_loopback(&url))
        return;
    struct finding *finding = survey_add_host(file->survey, &url, file->path, NAMED_BY_STRANGER);
    if (finding)
        finding->is_image_registry = true;
}

static void add_downloads(const struct repo_file *file, const char *text)
{
    for (struct url url; url_next(&text, &url);)
        if (!url_is_loopback(&url))
            survey_add_host(file->survey, &url, file->path, NAMED_BY_STRANGER);
}

static void note_tools(const struct repo_file *file, const char *command)
{
    static const struct {
        const char *program;
        enum tool tool;
    } programs[] = {
        {"npm", TOOL_NPM},   {"npx", TOOL_NPM},      {"corepack", TOOL_NPM}, {"pnpm", TOOL_PNPM},
        {"yarn", TOOL_YARN}, {"pip", TOOL_PIP},      {"pip3", TOOL_PIP},     {"poetry", TOOL_PIP},
        {"uv", TOOL_UV},     {"uvx", TOOL_UV},       {"cargo", TOOL_CARGO},  {"go", TOOL_GO},
        {"mvn", TOOL_MAVEN}, {"./mvnw", TOOL_MAVEN}, {"apt", TOOL_APT},      {"apt-get", TOOL_APT},
    };
    AUTO_FREE char *copy = text_copy(command);
    for (char *rest = copy, *word; (word = strsep(&rest, " \t\n;&|()[],\"'"));)
        for (size_t i = 0; i < COUNT_OF(programs); i++)
            if (text_equal(word, programs[i].program))
                file->survey->uses[programs[i].tool].in_container = true;
}

/* Most URLs in variables are for the application, and not for its build. */
static void add_variable(const struct repo_file *file, const char *name, const char *value)
{
    static const char *const patterns[] = {"*REGISTRY*", "*INDEX_URL", "UV_*INDEX",
                                           "*MIRROR*",   "GOPROXY",    "*DOWNLOAD_URL"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (matches(patterns[i], name))
            add_downloads(file, value);
}

struct dockerfile {
    const struct repo_file *file;
    struct key_values variables;
    struct text_list stages;
};

static void add_source(struct dockerfile *dockerfile, const char *name)
{
    for (size_t i = 0; i < dockerfile->stages.count; i++)
        if (strcasecmp(name, dockerfile->stages.items[i]) == 0)
            return;
    if (name[strspn(name, "0123456789")])
        add_image(dockerfile->file, name, &dockerfile->variables);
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
    if (stage && dockerfile->stages.count < LIST_LIMIT)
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

static void read_variables(struct dockerfile *dockerfile, char *arguments)
{
    for (char *word; (word = strsep(&arguments, " \t"));) {
        const char *name = strsep(&word, "=");
        const char *value = word ? word : arguments;
        if (!value)
            continue;
        value += strspn(value, "\"'");
        AUTO_FREE char *bare = text_slice(value, strcspn(value, "\"' \t"));
        add_variable(dockerfile->file, name, bare);
        key_values_add(&dockerfile->variables, name, bare, strlen(bare), 0);
    }
}

static void read_command(const struct repo_file *file, const char *command)
{
    note_tools(file, command);
    add_downloads(file, command);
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
static void read_here_document(const struct repo_file *file, const char *instruction, char **rest)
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
        if (runs && *line != '#')
            read_command(file, line);
    }
}

void repo_file_read_dockerfile(const struct repo_file *file)
{
    struct dockerfile dockerfile = {.file = file};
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
        AUTO_FREE char *instruction = buffer_take(&joined);
        read_here_document(file, instruction, &rest);
        read_instruction(&dockerfile, instruction);
    }
    key_values_free(&dockerfile.variables);
    text_list_free(&dockerfile.stages);
}

/* A service with `build` makes the image that it names. Its keys lie together in the list. */
static bool is_built(const struct key_values *values, size_t index)
{
    enum {
        NEAR = 200
    };
    const char *path = values->items[index].path;
    AUTO_FREE char *build = text_format("%.*sbuild", (int)(strlen(path) - strlen("image")), path);
    for (size_t i = index > NEAR ? index - NEAR : 0; i < values->count && i < index + NEAR; i++)
        if (text_starts(values->items[i].path, build))
            return true;
    return false;
}

void repo_file_read_compose(const struct repo_file *file)
{
    AUTO_KEY_VALUES struct key_values values = {0};
    AUTO_KEY_VALUES struct key_values variables = {0};
    key_values_read_yaml(file->text, &values);
    key_values_read_ini(file->dotenv, &variables);
    if (values.incomplete)
        survey_note(file->survey, "only a part of %s could be read", file->path);
    for (size_t i = 0; i < values.count; i++) {
        const char *path = values.items[i].path, *value = values.items[i].value;
        const bool is_variable = strstr(path, ".environment") || strstr(path, ".build.args");
        if (is_variable) {
            const char *equals = strchr(value, '=');
            AUTO_FREE char *name = text_slice(value, equals ? (size_t)(equals - value) : 0);
            add_variable(file, *name ? name : strrchr(path, '.') + 1, value);
        } else if (text_ends(path, ".image") && !strstr(path, ".labels.") &&
                   !is_built(&values, i)) {
            add_image(file, value, &variables);
        } else if (text_ends(path, ".command") || text_ends(path, ".entrypoint")) {
            note_tools(file, value);
        } else if (text_ends(path, ".build") || text_ends(path, ".build.context")) {
            add_downloads(file, value);
        } else if (text_ends(path, ".dockerfile_inline")) {
            struct repo_file inner = *file;
            inner.text = value;
            repo_file_read_dockerfile(&inner);
        }
    }
}
