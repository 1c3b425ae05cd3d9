#include "cli/verbs.h"

const struct verb *const verbs[] = {
#define VERB(name) &verb_##name,
#include "cli/verb_list.h"
#undef VERB
    NULL,
};

const char *invocation_value(const struct invocation *invocation, const char *name)
{
    const json_t *values = json_object_get(invocation->options, name);
    return json_array_size(values) ? json_text_item(values, json_array_size(values) - 1) : NULL;
}
