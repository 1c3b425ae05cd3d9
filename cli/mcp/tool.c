#include "cli/mcp/tool.h"

#include <string.h>

#include "common/text.h"

static json_t *describe_type(const struct tool_parameter *parameter)
{
    switch (parameter->type) {
    case PARAMETER_TEXTS:
        return json_pack("{ss s{ss}}", "type", "array", "items", "type", "string");
    case PARAMETER_INTEGER:
        return json_pack("{ss sI sI sI}", "type", "integer", "minimum", parameter->least, "maximum",
                         parameter->most, "default", parameter->usual);
    case PARAMETER_BOOLEAN:
        return json_pack("{ss}", "type", "boolean");
    default:
        return json_pack("{ss}", "type", "string");
    }
}

static json_t *describe_input(const struct tool *tool)
{
    json_t *properties = json_object();
    json_t *required = json_array();
    for (const struct tool_parameter *parameter = tool->parameters; parameter->name; parameter++) {
        json_t *schema = describe_type(parameter);
        json_object_set_new(schema, "description", json_string(parameter->description));
        json_object_set_new(properties, parameter->name, schema);
        if (parameter->is_required)
            json_array_append_new(required, json_string(parameter->name));
    }
    return json_pack("{ss so so sb}", "type", "object", "properties", properties, "required",
                     required, "additionalProperties", false);
}

json_t *tool_describe(const struct tool *tool)
{
    json_t *hints = json_object();
    json_object_set_new(hints, "readOnlyHint", json_boolean(tool->flags & TOOL_ONLY_READS));
    json_object_set_new(hints, "destructiveHint", json_boolean(tool->flags & TOOL_DESTROYS));
    json_object_set_new(hints, "openWorldHint", json_boolean(tool->flags & TOOL_REACHES_OUT));
    return json_pack("{ss ss so so}", "name", tool->name, "description", tool->description,
                     "inputSchema", describe_input(tool), "annotations", hints);
}

static int check_string(const struct tool_parameter *parameter, const json_t *value,
                        struct error *error)
{
    const char *name = parameter->name;
    if (!json_is_string(value))
        return error_set(error, ERROR_USAGE, "`%s` must be a string", name);
    const size_t length = json_string_length(value);
    if (length > (size_t)parameter->most)
        return error_set(error, ERROR_USAGE, "`%s` has %zu bytes, and may have at most %lld", name,
                         length, parameter->most);
    if (parameter->type == PARAMETER_CONTENT)
        return 0;
    if (!length)
        return error_set(error, ERROR_USAGE, "`%s` must not be empty", name);
    if (strlen(json_string_value(value)) != length)
        return error_set(error, ERROR_USAGE, "`%s` must not hold a NUL character", name);
    return 0;
}

static int check_strings(const struct tool_parameter *parameter, const json_t *list,
                         struct error *error)
{
    if (!json_is_array(list))
        return error_set(error, ERROR_USAGE, "`%s` must be a list of strings", parameter->name);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (check_string(parameter, json_array_get(list, i), error) < 0)
            return error_wrap(error, "item %zu", i + 1);
    return 0;
}

/* JSON Schema counts 5.0 as an integer. */
static json_t *read_integer(const struct tool_parameter *parameter, const json_t *value,
                            struct error *error)
{
    const double number = json_number_value(value);
    const bool is_in_range =
        number >= (double)parameter->least && number <= (double)parameter->most;
    if (json_is_number(value) && is_in_range && number == (double)(json_int_t)number)
        return json_integer((json_int_t)number);
    error_record(error, ERROR_USAGE, "`%s` must be a whole number from %lld to %lld",
                 parameter->name, parameter->least, parameter->most);
    return NULL;
}

static json_t *read_value(const struct tool_parameter *parameter, json_t *value,
                          struct error *error)
{
    switch (parameter->type) {
    case PARAMETER_INTEGER:
        return read_integer(parameter, value, error);
    case PARAMETER_TEXTS:
        return check_strings(parameter, value, error) < 0 ? NULL : json_incref(value);
    case PARAMETER_BOOLEAN:
        if (json_is_boolean(value))
            return json_incref(value);
        error_record(error, ERROR_USAGE, "`%s` must be true or false", parameter->name);
        return NULL;
    default:
        return check_string(parameter, value, error) < 0 ? NULL : json_incref(value);
    }
}

static bool has_parameter(const struct tool *tool, const char *name)
{
    for (const struct tool_parameter *parameter = tool->parameters; parameter->name; parameter++)
        if (text_equal(name, parameter->name))
            return true;
    return false;
}

static int read_arguments(const struct tool *tool, json_t *given, json_t *arguments,
                          struct error *error)
{
    const char *name;
    json_t *value;
    json_object_foreach (given, name, value)
        if (!has_parameter(tool, name))
            return error_set(error, ERROR_USAGE, "%s has no argument `%.100s`", tool->name, name);
    for (const struct tool_parameter *parameter = tool->parameters; parameter->name; parameter++) {
        value = json_object_get(given, parameter->name);
        if (value && !json_is_null(value)) {
            json_t *checked = read_value(parameter, value, error);
            if (!checked)
                return -1;
            json_object_set_new(arguments, parameter->name, checked);
        } else if (parameter->is_required) {
            return error_set(error, ERROR_USAGE, "%s needs the argument `%s`", tool->name,
                             parameter->name);
        } else if (parameter->type == PARAMETER_INTEGER) {
            json_object_set_new(arguments, parameter->name, json_integer(parameter->usual));
        }
    }
    return 0;
}

/* Clients of the older revisions read only the text. `error` is NULL after a success. */
static json_t *wrap_result(json_t *result, const struct error *error)
{
    if (error)
        json_object_set_new(result, "error", json_printable(error->message));
    if (error && *error->hint)
        json_object_set_new(result, "hint", json_printable(error->hint));
    AUTO_FREE char *text = json_dumps(result, 0);
    return json_pack("{s[{ss ss}] sO sb}", "content", "type", "text", "text", text,
                     "structuredContent", result, "isError", error != NULL);
}

json_t *tool_run(const struct tool *tool, struct call *call, json_t *arguments)
{
    struct error error = {0};
    json_auto_t *checked = json_object();
    if (read_arguments(tool, arguments, checked, &error) < 0)
        return tool_refusal(&error);
    json_auto_t *result = json_object();
    const bool failed = tool->function(call, checked, result, &error) < 0;
    if (json_array_size(call_notices(call)))
        json_object_set(result, "notices", call_notices(call));
    return wrap_result(result, failed ? &error : NULL);
}

json_t *tool_refusal(const struct error *error)
{
    json_auto_t *result = json_object();
    return wrap_result(result, error);
}
