#include "config/document.h"

#include <string.h>

#include "config/source.h"

json_t *document_get(const json_t *document, const struct key *key)
{
    return json_at(document, key->name);
}

void document_set(json_t *document, const struct key *key, json_t *value)
{
    const struct key *section = key_section(key);
    if (!section) {
        json_object_set_new(document, key->name, value);
        return;
    }
    if (!document_get(document, section))
        document_set(document, section, json_object());
    json_object_set_new(document_get(document, section), strrchr(key->name, '.') + 1, value);
}

static void merge_dictionary(json_t *dictionary, json_t *later)
{
    const char *name;
    json_t *value;
    json_object_foreach (later, name, value) {
        json_t *earlier = json_object_get(dictionary, name);
        if (json_is_array(earlier))
            json_array_extend(earlier, value);
        else
            json_object_set(dictionary, name, value);
    }
}

static void merge_key(json_t *document, const struct key *key, json_t *value)
{
    json_t *earlier = document_get(document, key);
    if (key_is_section(key)) {
        /* Its keys come later in the table, and are merged then. */
        if (!earlier || key->type->exclusive)
            document_set(document, key, json_object());
    } else if (!earlier || key->type->kind == VALUE_SCALAR) {
        document_set(document, key, json_incref(value));
    } else if (key->type->kind != VALUE_LIST) {
        merge_dictionary(earlier, value);
    } else if (key->project_first) {
        json_array_extend(value, earlier);
        document_set(document, key, json_incref(value));
    } else {
        json_array_extend(earlier, value);
    }
}

void document_merge(json_t *document, const json_t *later)
{
    json_auto_t *copy = json_deep_copy(later);
    for (const struct key *key = keys; key->name; key++) {
        json_t *value = document_get(copy, key);
        if (value)
            merge_key(document, key, value);
    }
}

static void anchor_value(const struct value_type *type, json_t *value, const char *folder)
{
    if (type->is_location && source_is_file(json_string_value(value))) {
        AUTO_FREE char *path = source_locate(folder, json_string_value(value), NULL);
        json_string_set(value, path);
    }
    for (size_t i = 0; type->kind == VALUE_LIST && i < json_array_size(value); i++)
        anchor_value(type->item, json_array_get(value, i), folder);
    for (const struct value_field *field = type->fields; field && field->name; field++)
        if (json_object_get(value, field->name))
            anchor_value(field->type, json_object_get(value, field->name), folder);
}

void document_anchor(json_t *document, const char *folder)
{
    for (const struct key *key = keys; key->name; key++)
        if (document_get(document, key))
            anchor_value(key->type, document_get(document, key), folder);
}

const char *document_template_file(const json_t *document)
{
    const char *location = json_text(document, "lima.template");
    return source_is_file(location) ? location : NULL;
}

size_t document_allowed_count(const json_t *document)
{
    return json_array_size(json_at(document, "network.allow"));
}

bool document_is_harmless(const json_t *document, const struct plan *usual)
{
    for (const struct key *key = keys; key->name; key++) {
        const json_t *value = document_get(document, key);
        if (!value || key->trust == TRUST_HARMLESS)
            continue;
        if (key->trust != TRUST_DEPENDS || !key->is_harmless(value, usual))
            return false;
    }
    return true;
}
