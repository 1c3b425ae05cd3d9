#include "common/os/environment.h"

#include <string.h>

#include "common/text.h"

static bool sets(const char *entry, const char *name)
{
    return text_starts(entry, name) && entry[strlen(name)] == '=';
}

const char *environment_get(const struct text_list *environment, const char *name)
{
    for (size_t i = 0; i < environment->count; i++)
        if (sets(environment->items[i], name))
            return environment->items[i] + strlen(name) + 1;
    return NULL;
}

void environment_set(struct text_list *environment, const char *name, const char *value)
{
    struct text_list changed = {0};
    for (size_t i = 0; i < environment->count; i++)
        if (!sets(environment->items[i], name))
            text_list_add(&changed, environment->items[i]);
    if (value)
        text_list_add_format(&changed, "%s=%s", name, value);
    text_list_free(environment);
    *environment = changed;
}

void environment_add_vector(struct text_list *environment, char *const *vector)
{
    for (; vector && *vector; vector++)
        text_list_add(environment, *vector);
}

json_t *environment_to_json(const struct text_list *environment)
{
    json_t *object = json_object();
    for (size_t i = 0; i < environment->count; i++) {
        const char *entry = environment->items[i];
        const size_t name_length = strcspn(entry, "=");
        AUTO_FREE char *name = text_slice(entry, name_length);
        if (entry[name_length])
            json_object_set_new(object, name, json_string(entry + name_length + 1));
    }
    return object;
}

void environment_add_json(struct text_list *environment, const json_t *object)
{
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)object, name, value)
        if (json_is_string(value))
            text_list_add_format(environment, "%s=%s", name, json_string_value(value));
}
