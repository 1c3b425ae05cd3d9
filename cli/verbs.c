#include "cli/verbs.h"

#include "common/text.h"
#include "common/units.h"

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

int invocation_duration(const struct invocation *invocation, const char *name, uint64_t *seconds,
                        struct error *error)
{
    const char *text = invocation_value(invocation, name);
    *seconds = 0;
    if (text && units_parse_duration(text, seconds, error) < 0)
        return error_wrap(error, "--%s", name);
    return 0;
}

int invocation_check_action(const struct invocation *invocation, const char *verb,
                            const char *action, const struct action_option *options,
                            struct error *error)
{
    for (const struct action_option *row = options; row->option; row++)
        if (json_at(invocation->options, row->option) && !text_equal(action, row->action))
            return error_set(error, ERROR_USAGE, "--%s is only for `yard %s %s`", row->option, verb,
                             row->action);
    return 0;
}
