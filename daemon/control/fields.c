#include "daemon/control/fields.h"

static const struct operation_field common_fields[] = {
    {"op", FIELD_STRING},         {"folder", FIELD_STRING},    {"id", FIELD_STRING},
    {"settings", FIELD_SETTINGS}, {"progress", FIELD_BOOLEAN}, {"workspace", FIELD_STRING},
};

static const struct operation_field paging_fields[] = {
    {"limit", FIELD_INTEGER},
    {"after", FIELD_STRING},
};

static const char *const expectations[] = {
    [FIELD_STRING] = "a string",
    [FIELD_BOOLEAN] = "true or false",
    [FIELD_INTEGER] = "a whole number, 0 or more",
    [FIELD_PORT] = "a whole number from 0 to 65535",
    [FIELD_STRINGS] = "a list of strings",
    [FIELD_SETTINGS] = "an object whose values are strings",
};

static bool is_list_of_strings(const json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!json_is_string(json_array_get(value, i)))
            return false;
    return json_is_array(value);
}

static bool is_object_of_strings(json_t *value)
{
    const char *name;
    json_t *member;
    json_object_foreach (value, name, member)
        if (!json_is_string(member) && !json_is_null(member))
            return false;
    return json_is_object(value);
}

static bool has_type(json_t *value, enum field_type type)
{
    const bool is_count = json_is_integer(value) && json_integer_value(value) >= 0;
    switch (type) {
    case FIELD_STRING:
        return json_is_string(value);
    case FIELD_BOOLEAN:
        return json_is_boolean(value);
    case FIELD_INTEGER:
        return is_count;
    case FIELD_PORT:
        return is_count && json_integer_value(value) <= UINT16_MAX;
    case FIELD_STRINGS:
        return is_list_of_strings(value);
    case FIELD_SETTINGS:
        return is_object_of_strings(value);
    }
    return false;
}

static int copy_fields(const struct operation_field *fields, size_t count, const json_t *from,
                       json_t *to, struct error *error)
{
    for (size_t i = 0; i < count && fields[i].name; i++) {
        json_t *value = json_object_get(from, fields[i].name);
        if (!value || json_is_null(value))
            continue;
        if (!has_type(value, fields[i].type))
            return error_set(error, ERROR_USAGE, "the field `%s` of the request `%s` must be %s",
                             fields[i].name, json_text(from, "op"), expectations[fields[i].type]);
        json_object_set(to, fields[i].name, value);
    }
    return 0;
}

static int check_paging(const json_t *message, struct error *error)
{
    const bool has_limit = json_at(message, "limit") != NULL;
    if (has_limit && json_count(message, "limit") == 0)
        return error_set(error, ERROR_USAGE, "the field `limit` must be 1 or more");
    if (!has_limit && json_at(message, "after"))
        return error_set(error, ERROR_USAGE, "the field `after` needs a `limit` too");
    return 0;
}

json_t *fields_check(const struct operation_row *row, const json_t *message, struct error *error)
{
    json_auto_t *checked = json_object();
    const size_t paging_count = row->lists[0] ? COUNT_OF(paging_fields) : 0;
    if (copy_fields(common_fields, COUNT_OF(common_fields), message, checked, error) < 0)
        return NULL;
    if (copy_fields(row->fields, COUNT_OF(row->fields), message, checked, error) < 0)
        return NULL;
    if (copy_fields(paging_fields, paging_count, message, checked, error) < 0)
        return NULL;
    if (check_paging(checked, error) < 0)
        return NULL;
    return json_incref(checked);
}
