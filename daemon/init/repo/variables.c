#include "daemon/init/repo/variables.h"

#include <fnmatch.h>
#include <string.h>

#include "common/buffer.h"
#include "common/text.h"

enum {
    VARIABLE_LIMIT = 500,
    EXPANSION_LIMIT = 2000,
    LONGEST_VALUE = 512,
};

void variables_set(struct variables *variables, const char *name, const char *value)
{
    if (variables->values.count < VARIABLE_LIMIT)
        key_values_add(&variables->values, name, value, strnlen(value, LONGEST_VALUE), 0);
}

const char *variables_get(const struct variables *variables, const char *name)
{
    static const char *const secrets[] = {"*PASS*", "*TOKEN*", "*SECRET*", "*KEY*", "*AUTH*"};
    for (size_t i = 0; i < COUNT_OF(secrets); i++)
        if (fnmatch(secrets[i], name, FNM_CASEFOLD) == 0)
            return NULL;
    for (size_t i = variables->values.count; i > 0; i--)
        if (text_equal(variables->values.items[i - 1].path, name))
            return variables->values.items[i - 1].value;
    return NULL;
}

/* The value of what stands between braces, or NULL. Maven's names have dots and dashes. */
static char *braced_value(const struct variables *variables, const char *inner)
{
    const char *value = variables_get(variables, inner);
    if (value)
        return text_copy(value);
    AUTO_FREE char *name = text_slice(inner, strspn(inner, VARIABLE_NAME));
    const char *sign = inner + strlen(name);
    sign += *sign == ':';
    value = variables_get(variables, name);
    if ((!value || !*value) && *sign == '-')
        value = sign + 1;
    return value ? text_copy(value) : NULL;
}

/* `*text` is at a dollar sign. Gives the value and moves past the variable, or gives NULL. */
static char *take_variable(const struct variables *variables, const char **text)
{
    const bool is_braced = (*text)[1] == '{';
    const char *start = *text + 1 + is_braced;
    const size_t length = is_braced ? strcspn(start, "}") : strspn(start, VARIABLE_NAME);
    if (length > LONGEST_VALUE || (is_braced && !start[length]))
        return NULL;
    AUTO_FREE char *inner = text_slice(start, length);
    char *value = braced_value(variables, inner);
    if (value)
        *text = start + length + is_braced;
    return value;
}

char *variables_expand(struct variables *variables, const char *text)
{
    struct buffer expanded = {0};
    for (const char *sign; variables->expansions < EXPANSION_LIMIT && (sign = strchr(text, '$'));) {
        variables->expansions++;
        buffer_add(&expanded, text, (size_t)(sign - text));
        text = sign;
        AUTO_FREE char *value = take_variable(variables, &text);
        buffer_add_text(&expanded, value ? value : "$");
        if (!value)
            text++;
    }
    buffer_add_text(&expanded, text);
    return buffer_take(&expanded);
}

char *variables_expand_registry(const struct variables *variables, const char *image)
{
    if (*image != '$')
        return text_copy(image);
    const char *rest = image;
    AUTO_FREE char *value = take_variable(variables, &rest);
    /* A value that is only a part of the host's name could carry a secret to a stranger. */
    if (!value || (*value && !strchr(value, '/') && *rest && *rest != '/' && *rest != ':'))
        return NULL;
    return text_format("%s%s", value, rest);
}

void variables_free(struct variables *variables)
{
    key_values_free(&variables->values);
}
