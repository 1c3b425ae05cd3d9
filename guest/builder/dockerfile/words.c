#include "guest/builder/dockerfile/words.h"

#include <ctype.h>
#include <string.h>

#include "common/buffer.h"
#include "common/text.h"

bool words_follow_quote(char character, char *open)
{
    if (*open ? character != *open : character != '"' && character != '\'')
        return false;
    *open = (char)(*open ? '\0' : character);
    return true;
}

char *words_next(const char **rest)
{
    const char *start = *rest + strspn(*rest, WORDS_SPACE);
    const char *end = start;
    for (char quote = '\0'; *end && (quote || !strchr(WORDS_SPACE, *end)); end++)
        if (!words_follow_quote(*end, &quote) && *end == '\\' && quote != '\'' && end[1])
            end++;
    *rest = end + strspn(end, WORDS_SPACE);
    return end == start ? NULL : text_slice(start, (size_t)(end - start));
}

/* `*rest` is just past the dollar sign, and is moved past the variable. */
static char *take_variable(const char **rest, const json_t *variables)
{
    const bool braced = **rest == '{';
    const char *start = *rest + braced;
    const char *end = start;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    AUTO_FREE char *name = text_slice(start, (size_t)(end - start));
    const char *value = json_string_value(json_object_get(variables, name));
    const size_t length = braced ? strcspn(end, "{}") : 0;
    if (!value || (braced && end[length] != '}'))
        return NULL;
    *rest = end + length + braced;
    AUTO_FREE char *modifier = text_slice(end, length);
    if (!*modifier)
        return text_copy(value);
    if (text_starts(modifier, ":-"))
        return *value ? text_copy(value) : words_expand(modifier + 2, variables);
    if (text_starts(modifier, ":+"))
        return *value ? words_expand(modifier + 2, variables) : text_copy("");
    return NULL;
}

char *words_expand(const char *word, const json_t *variables)
{
    AUTO_BUFFER struct buffer result = {0};
    for (char quote = '\0'; *word;) {
        const char character = *word++;
        if (words_follow_quote(character, &quote))
            continue;
        if (character == '\\' && quote != '\'' && *word) {
            buffer_add(&result, word++, 1);
        } else if (character == '$' && quote != '\'' && variables) {
            AUTO_FREE char *value = take_variable(&word, variables);
            if (!value)
                return NULL;
            buffer_add_text(&result, value);
        } else {
            buffer_add(&result, &character, 1);
        }
    }
    return buffer_take(&result);
}

char *words_unquote(const char *word)
{
    return words_expand(word, NULL);
}

void words_split(const char *text, struct text_list *items)
{
    AUTO_FREE char *copy = text_copy(text);
    for (char *rest = copy, *item; (item = strsep(&rest, ","));)
        if (*item)
            text_list_add(items, item);
}

bool words_is_true(const char *text)
{
    return *text && strchr("tT1", *text);
}

char *words_lower_case(const char *text)
{
    char *lowered = text_copy(text);
    for (char *letter = lowered; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return lowered;
}
