#include "common/json.h"

#include <errno.h>
#include <string.h>

#include "common/escape.h"
#include "common/os/file.h"
#include "common/text.h"
#include "common/units.h"

json_t *json_at(const json_t *object, const char *path)
{
    const char *dot = strchr(path, '.');
    if (!dot)
        return json_object_get(object, path);
    AUTO_FREE char *key = text_slice(path, (size_t)(dot - path));
    return json_at(json_object_get(object, key), dot + 1);
}

static const char *or_empty(const json_t *value)
{
    const char *text = json_string_value(value);
    return text ? text : "";
}

const char *json_text(const json_t *object, const char *path)
{
    return or_empty(json_at(object, path));
}

uint64_t json_count(const json_t *object, const char *path)
{
    const json_int_t number = json_integer_value(json_at(object, path));
    return number > 0 ? (uint64_t)number : 0;
}

bool json_flag(const json_t *object, const char *path)
{
    const json_t *value = json_at(object, path);
    return json_is_true(value);
}

const char *json_text_item(const json_t *array, size_t index)
{
    return or_empty(json_array_get(array, index));
}

const char **json_to_arguments(const json_t *array, size_t spare)
{
    const char **arguments = memory_new((json_array_size(array) + spare + 1) * sizeof(char *));
    for (size_t i = 0; i < json_array_size(array); i++)
        arguments[i] = json_text_item(array, i);
    return arguments;
}

bool json_has_text(const json_t *array, const char *text)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (text_equal(json_text_item(array, i), text))
            return true;
    return false;
}

json_t *json_obtain_object(json_t *parent, const char *name)
{
    if (!json_is_object(json_object_get(parent, name)))
        json_object_set_new(parent, name, json_object());
    return json_object_get(parent, name);
}

void json_replace(json_t **slot, json_t *value)
{
    json_t *old = *slot;
    *slot = json_incref(value);
    json_decref(old);
}

json_t *json_printable(const char *text)
{
    AUTO_FREE char *safe = escape_terminal(text, ESCAPE_KEEP_LINES);
    return json_string(safe);
}

json_t *json_printable_list(const struct text_list *texts)
{
    json_t *array = json_array();
    for (size_t i = 0; i < texts->count; i++)
        json_array_append_new(array, json_printable(texts->items[i]));
    return array;
}

int json_read_stored(const char *path, json_int_t version, json_t **object, struct error *error)
{
    AUTO_BUFFER struct buffer text = {0};
    *object = NULL;
    if (file_read(path, 16 * MIB, &text, error) < 0)
        return errno == ENOENT ? 0 : -1;
    json_error_t problem;
    json_auto_t *stored = json_loadb(buffer_text(&text), text.length, 0, &problem);
    if (!stored)
        return error_fail(error, "%s is damaged: %s", path, problem.text);
    const json_int_t found = json_integer_value(json_at(stored, "version"));
    if (found < 1)
        return error_fail(error, "%s is damaged: it has no version", path);
    if (found > version)
        return error_fail(error, "%s was written by a newer yard (format %lld)", path, found);
    *object = json_incref(stored);
    return 0;
}

int json_write_stored(const char *path, json_int_t version, json_t *object, struct error *error)
{
    if (json_object_set_new(object, "version", json_integer(version)) < 0)
        return error_fail(error, "cannot write %s: its text is not valid UTF-8", path);
    AUTO_FREE char *text = json_dumps(object, JSON_INDENT(2) | JSON_SORT_KEYS);
    return file_replace(path, text, strlen(text), error);
}

static int add_stored_name(void *names, const char *folder, const char *file)
{
    static const char ending[] = ".json";
    (void)folder;
    if (text_ends(file, ending))
        text_list_add_format(names, "%.*s", (int)(strlen(file) - strlen(ending)), file);
    return 0;
}

void json_list_stored(const char *folder, struct text_list *names)
{
    file_each(folder, add_stored_name, names);
}
