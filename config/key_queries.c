/* Questions about the rows of the table in config/keys.c. */
#include <string.h>

#include "common/text.h"
#include "config/keys.h"

/* What follows `section` in the name of a key that is directly in it, or NULL. */
static const char *name_within(const char *section, const char *name)
{
    const size_t length = strlen(section);
    if (length && (!text_starts(name, section) || name[length] != '.'))
        return NULL;
    const char *rest = length ? name + length + 1 : name;
    return strchr(rest, '.') ? NULL : rest;
}

const struct key *key_section(const struct key *key)
{
    for (const struct key *section = keys; section < key; section++)
        if (name_within(section->name, key->name))
            return section;
    return NULL;
}

bool key_is_section(const struct key *key)
{
    return key->type && key->type->kind == VALUE_SECTION;
}

bool key_is_in_files(const struct key *key)
{
    return key->source == SOURCE_ANY_FILE || key->source == SOURCE_USER_FILE;
}

json_t *key_default(const struct key *key)
{
    struct error ignored;
    if (key->fallback_for_host)
        return key->fallback_for_host();
    return key->fallback ? value_convert(key->type, key->fallback, &ignored) : NULL;
}

static size_t key_count(void)
{
    size_t count = 0;
    while (keys[count].name)
        count++;
    return count;
}

struct value_field *keys_in_map(const struct value_type *type, const char *path)
{
    size_t count = 0;
    if (type->kind == VALUE_RECORD) {
        while (type->fields[count].name)
            count++;
        const size_t size = (count + 1) * sizeof(*type->fields);
        return memcpy(memory_new(size), type->fields, size);
    }
    struct value_field *fields = memory_new((key_count() + 1) * sizeof(*fields));
    for (const struct key *key = keys; key->name; key++) {
        const char *name = name_within(path, key->name);
        if (name && key_is_in_files(key))
            fields[count++] = (struct value_field){
                .name = name,
                .description = key->description,
                .type = key->type,
                .fallback = key->fallback,
                .user_only = key->source == SOURCE_USER_FILE,
            };
    }
    return fields;
}
