/*
 * The JSON Schema of yard.yaml. It accepts every config that yard does, so that an editor marks
 * only true mistakes. It cannot see all of those, such as a size that is too small.
 */
#include <ctype.h>

#include "common/buffer.h"
#include "common/text.h"
#include "config/config.h"
#include "config/keys.h"
#include "config/known_backends.h"

static json_t *schema_of(const struct value_type *type, const char *path);

/* A schema's patterns have no flag for ignoring case, so each letter becomes a class of two. */
static json_t *in_any_case(const char *pattern)
{
    AUTO_BUFFER struct buffer result = {0};
    bool in_class = false;
    for (const char *at = pattern; *at; at++) {
        if (*at == '[' || *at == ']')
            in_class = *at == '[';
        if (!in_class && islower((unsigned char)*at))
            buffer_printf(&result, "[%c%c]", *at, toupper((unsigned char)*at));
        else
            buffer_add(&result, at, 1);
    }
    return json_string(buffer_text(&result));
}

static json_t *names_schema(const char *const *names)
{
    json_t *array = json_array();
    for (; *names; names++)
        json_array_append_new(array, json_string(*names));
    return json_pack("{so}", "enum", array);
}

static json_t *pattern_schema(const char *pattern)
{
    return json_pack("{ss so}", "type", "string", "pattern", in_any_case(pattern));
}

static json_t *either(json_t *first, json_t *second)
{
    return json_pack("{s[oo]}", "anyOf", first, second);
}

/* Editors offer the names, and the pattern lets their other spellings pass. */
static json_t *choice_schema(const char *const *choices)
{
    AUTO_BUFFER struct buffer pattern = {0};
    for (size_t i = 0; choices[i]; i++)
        buffer_printf(&pattern, "%s%s", i ? "|" : "^(", choices[i]);
    buffer_add_text(&pattern, ")$");
    return either(names_schema(choices), pattern_schema(buffer_text(&pattern)));
}

static json_t *number_schema(uint64_t maximum)
{
    json_t *number =
        json_pack("{ss si sI}", "type", "integer", "minimum", 1, "maximum", (json_int_t)maximum);
    return either(number, pattern_schema("^0*[1-9][0-9]*$"));
}

static bool accepts(const struct value_type *type, const char *text)
{
    struct error ignored;
    json_auto_t *value = value_convert(type, text, &ignored);
    return value != NULL;
}

/* yard reads every scalar as text, but to an editor `2048` is a number and `true` a flag. */
static json_t *text_schema(const struct value_type *type)
{
    json_t *types = json_pack("[s]", "string");
    if (accepts(type, "2048"))
        json_array_append_new(types, json_string("number"));
    if (accepts(type, "true"))
        json_array_append_new(types, json_string("boolean"));
    json_t *schema = json_pack("{so}", "type", types);
    if (type->pattern)
        json_object_set_new(schema, "pattern", in_any_case(type->pattern));
    else
        json_object_set_new(schema, "minLength", json_integer(1));
    return schema;
}

static json_t *scalar_schema(const struct value_type *type)
{
    if (type == &value_backend)
        return names_schema(known_backends_names());
    if (type->choices)
        return choice_schema(type->choices);
    return type->maximum ? number_schema(type->maximum) : text_schema(type);
}

/* A list or a map may be left without a value. */
static json_t *nullable(const char *type)
{
    return json_pack("{s[ss]}", "type", type, "null");
}

static json_t *field_schema(const struct value_field *field, const char *map_path)
{
    AUTO_FREE char *path = text_format("%s%s%s", map_path, *map_path ? "." : "", field->name);
    json_t *schema = json_pack("{ss}", "description", field->description);
    json_object_update_new(schema, schema_of(field->type, path));
    if (field->fallback && field->type == &value_flag)
        json_object_set_new(schema, "default", json_boolean(text_equal(field->fallback, "true")));
    else if (field->fallback)
        json_object_set_new(schema, "default", json_string(field->fallback));
    return schema;
}

static json_t *map_schema(const struct value_type *type, const char *path)
{
    AUTO_FREE struct value_field *fields = keys_in_map(type, path);
    json_t *properties = json_object();
    json_auto_t *required = json_array();
    for (const struct value_field *field = fields; field->name; field++) {
        if (!field->user_only)
            json_object_set_new(properties, field->name, field_schema(field, path));
        if (field->required)
            json_array_append_new(required, json_string(field->name));
    }
    json_t *schema = nullable("object");
    json_object_set_new(schema, "properties", properties);
    json_object_set_new(schema, "additionalProperties", json_false());
    if (json_array_size(required)) {
        json_object_set_new(schema, "type", json_string("object"));
        json_object_set(schema, "required", required);
    }
    if (type->exclusive)
        json_object_set_new(schema, "maxProperties", json_integer(1));
    return schema;
}

static json_t *schema_of(const struct value_type *type, const char *path)
{
    if (type->kind == VALUE_SCALAR)
        return scalar_schema(type);
    if (type->kind == VALUE_RECORD || type->kind == VALUE_SECTION)
        return map_schema(type, path);
    if (type->kind == VALUE_LIST) {
        json_t *list = nullable("array");
        json_object_set_new(list, "items", schema_of(type->item, path));
        return list;
    }
    json_t *dictionary = nullable("object");
    json_object_set_new(dictionary, "propertyNames", schema_of(type->name, path));
    json_object_set_new(dictionary, "additionalProperties", schema_of(type->item, path));
    return dictionary;
}

json_t *config_json_schema(void)
{
    json_t *schema = json_object();
    json_object_set_new(schema, "$schema", json_string("http://json-schema.org/draft-07/schema#"));
    json_object_set_new(schema, "title", json_string("yard.yaml"));
    json_object_set_new(schema, "description",
                        json_string("A project's settings for yard; `man yard.yaml` has more."));
    json_object_update_new(schema, map_schema(&value_section, ""));
    return schema;
}
