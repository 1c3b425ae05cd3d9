#include "daemon/control/request/settings.h"

#include <stdlib.h>

#include "common/text.h"

char **settings_environment(const json_t *settings)
{
    if (!settings)
        return NULL;
    char **environment = memory_new((json_object_size(settings) + 1) * sizeof(char *)),
         **next = environment;
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)settings, name, value)
        if (json_is_string(value))
            *next++ = text_format("%s=%s", name, json_string_value(value));
    return environment;
}

void settings_free_environment(char **environment)
{
    for (char **entry = environment; entry && *entry; entry++)
        free(*entry);
    free(environment);
}
