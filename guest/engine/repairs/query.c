#include "guest/engine/repairs/query.h"

#include <strings.h>

bool query_flag(const struct engine_url *url, const char *name)
{
    static const char *const false_words[] = {"", "0", "no", "false", "none"};
    AUTO_FREE char *value = engine_url_get(url, name);
    for (size_t i = 0; i < COUNT_OF(false_words); i++)
        if (strcasecmp(value, false_words[i]) == 0)
            return false;
    return true;
}

/* Some clients send ["a"], and others {"a": true}. Gives NULL for anything else. */
static json_t *values_as_array(json_t *values)
{
    if (json_is_array(values))
        return json_incref(values);
    if (!json_is_object(values))
        return NULL;
    json_t *array = json_array(), *unused;
    const char *value;
    json_object_foreach (values, value, unused)
        json_array_append_new(array, json_string(value));
    return array;
}

json_t *query_filters(const struct engine_url *url)
{
    AUTO_FREE char *text = engine_url_get(url, "filters");
    json_auto_t *given = *text ? json_loads(text, 0, NULL) : json_object();
    if (!json_is_object(given))
        return NULL;
    json_auto_t *filters = json_object();
    const char *name;
    json_t *values;
    json_object_foreach (given, name, values)
        if (json_object_set_new(filters, name, values_as_array(values)) < 0)
            return NULL;
    return json_incref(filters);
}

void query_set_json(struct engine_url *url, const char *name, const json_t *value)
{
    AUTO_FREE char *text = json_dumps(value, JSON_COMPACT);
    engine_url_set(url, name, text);
}
