/* The images that a compose file names, its builds, and the compose files that it takes in. */
#include <string.h>

#include "common/os/path.h"
#include "common/text.h"
#include "daemon/init/repo/container_hosts.h"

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

/* A variable is a member of a map, or NAME=VALUE in a list. Gives its name. Caller frees. */
static char *split_variable(const struct key_value *item, const char **value)
{
    const char *key = strrchr(item->path, '.') + 1;
    *value = item->value;
    if (!text_equal(key, "args") && !text_equal(key, "environment"))
        return text_copy(key);
    const size_t length = strcspn(item->value, "=");
    *value += length + (item->value[length] == '=');
    return text_slice(item->value, length);
}

static void read_variable(const struct repo_file *file, const struct key_value *item)
{
    const char *value;
    AUTO_FREE char *name = split_variable(item, &value);
    container_hosts_add_variable(file, name, value);
}

/* What follows "build" in a path: "" or, for instance, ".context". Or NULL. */
static const char *key_in_build(const char *path)
{
    for (const char *at = path; (at = strstr(at, ".build"));) {
        const bool is_service_name = at == strchr(path, '.') && text_starts(path, "services.");
        at += strlen(".build");
        if (!is_service_name && (!*at || *at == '.'))
            return at;
    }
    return NULL;
}

struct build {
    const char *context, *dockerfile, *inline_text;
    struct variables arguments;
};

static void take_build_key(struct build *build, const struct key_value *item, const char *key)
{
    if (!*key || text_equal(key, ".context")) {
        build->context = item->value;
    } else if (text_equal(key, ".dockerfile")) {
        build->dockerfile = item->value;
    } else if (text_equal(key, ".dockerfile_inline")) {
        build->inline_text = item->value;
    } else if (text_starts(key, ".args")) {
        const char *value;
        AUTO_FREE char *name = split_variable(item, &value);
        if (*value)
            variables_set(&build->arguments, name, value);
    }
}

/* Reads the build whose first key is at `first`. Gives the index that follows its last. */
static size_t read_build(const struct repo_file *file, const struct key_values *values,
                         size_t first)
{
    const char *path = values->items[first].path;
    AUTO_FREE char *prefix = text_slice(path, (size_t)(key_in_build(path) - path));
    struct build build = {.context = ".", .dockerfile = "Dockerfile"};
    size_t next = first;
    for (; next < values->count && text_starts(values->items[next].path, prefix); next++)
        take_build_key(&build, &values->items[next], values->items[next].path + strlen(prefix));
    container_hosts_add_downloads(file, build.context);
    struct repo_file building = *file;
    building.arguments = &build.arguments;
    if (build.inline_text) {
        building.text = build.inline_text;
        repo_file_read_dockerfile(&building);
    } else {
        AUTO_FREE char *name = path_join(build.context, build.dockerfile);
        file->read_named(&building, name, repo_file_read_dockerfile);
    }
    variables_free(&build.arguments);
    return next;
}

static void read_item(const struct repo_file *file, const struct key_values *values, size_t index)
{
    const char *path = values->items[index].path, *value = values->items[index].value;
    if (strstr(path, ".environment") || strstr(path, ".build.args"))
        read_variable(file, &values->items[index]);
    else if (text_ends(path, ".image") && !strstr(path, ".labels.") && !is_built(values, index))
        container_hosts_add_image(file, value);
    else if (text_ends(path, ".command") || text_ends(path, ".entrypoint"))
        container_hosts_note_tools(file, value);
    else if (text_equal(path, "include") || text_equal(path, "include.path") ||
             text_ends(path, ".extends.file"))
        file->read_named(file, value, repo_file_read_compose);
}

void repo_file_read_compose(const struct repo_file *file)
{
    AUTO_KEY_VALUES struct key_values values = {0};
    key_values_read_yaml(file->text, &values);
    if (values.incomplete)
        survey_note(file->survey, "only a part of %s could be read", file->path);
    size_t after_build = 0;
    for (size_t i = 0; i < values.count; i++) {
        if (i >= after_build && key_in_build(values.items[i].path))
            after_build = read_build(file, &values, i);
        read_item(file, &values, i);
    }
}
