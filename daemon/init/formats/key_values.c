#include "daemon/init/formats/key_values.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/text.h"

enum {
    COUNT_LIMIT = 20000,
    SIBLING_DISTANCE = 32,
};

struct key_path key_values_descend(const struct key_path *parent, const char *key, size_t length)
{
    struct key_path path = *parent;
    const size_t used = strlen(path.text);
    snprintf(path.text + used, sizeof(path.text) - used, "%s%.*s", used ? "." : "",
             (int)MIN(length, sizeof(path.text)), key);
    return path;
}

void key_values_add(struct key_values *values, const char *path, const char *value, size_t length,
                    size_t group)
{
    if (values->count == COUNT_LIMIT) {
        values->incomplete = true;
        return;
    }
    values->items = memory_resize(values->items, values->count + 1, sizeof(*values->items));
    values->items[values->count++] = (struct key_value){
        .path = text_copy(path), .value = text_slice(value, length), .group = group};
}

const char *key_values_find(const struct key_values *values, const char *path)
{
    for (size_t i = 0; i < values->count; i++)
        if (text_equal(values->items[i].path, path))
            return values->items[i].value;
    return NULL;
}

const char *key_values_sibling(const struct key_values *values, size_t index, const char *key)
{
    const size_t end = MIN(values->count, index + SIBLING_DISTANCE);
    for (size_t i = index - MIN(index, SIBLING_DISTANCE); i < end; i++) {
        const struct key_value *item = &values->items[i];
        const char *dot = strrchr(item->path, '.');
        if (item->group == values->items[index].group && dot && text_equal(dot + 1, key))
            return item->value;
    }
    return "";
}

void key_values_free(struct key_values *values)
{
    for (size_t i = 0; i < values->count; i++) {
        free(values->items[i].path);
        free(values->items[i].value);
    }
    free(values->items);
    *values = (struct key_values){0};
}
