#include "common/secrets/secret_value.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/digest.h"
#include "common/text.h"

#define DIGITS "0123456789"

/* PowerShell and Notepad write UTF-16. A value is ASCII, so every other byte of that is 0. */
static void add_text(const struct buffer *bytes, struct buffer *text)
{
    const char *data = buffer_text(bytes);
    const bool is_wide = text_starts(data, "\xff\xfe") || text_starts(data, "\xfe\xff");
    const size_t start = is_wide ? 2 : text_bom_length(data);
    for (size_t i = start; i < bytes->length; i++)
        if (data[i] || !is_wide)
            buffer_add(text, &data[i], 1);
}

/* A line of a .env or of a shell's profile has the value after its name, and maybe in quotes. */
static char *unwrap(const char *line)
{
    const char *name = line + (text_starts(line, "export ") ? strlen("export ") : 0);
    const char *sign = name + strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS);
    const bool is_assignment = sign > name && *sign == '=' && sign[strspn(sign, "=")];
    const char *value = is_assignment ? sign + 1 : line;
    const size_t length = strlen(value);
    if (length >= 2 && strchr("\"'", value[0]) && value[length - 1] == value[0])
        return text_slice(value + 1, length - 2);
    return text_copy(value);
}

static int check(const char *value, struct error *error)
{
    if (!*value)
        return error_fail(error, "the value is empty");
    if (strpbrk(value, "\r\n"))
        return error_fail(error, "the value has several lines, and a header can carry only one");
    for (const char *at = value; *at; at++)
        if (*at < ' ' || *at > '~')
            return error_fail(error, "the value has a character that is not printable ASCII");
    if (strlen(value) < SECRET_VALUE_LEAST || strlen(value) > SECRET_VALUE_LIMIT)
        return error_fail(error, "the value must have from %d to %d characters", SECRET_VALUE_LEAST,
                          SECRET_VALUE_LIMIT);
    return 0;
}

char *secret_value_clean(const struct buffer *bytes, struct error *error)
{
    AUTO_BUFFER struct buffer text = {0};
    add_text(bytes, &text);
    if (strlen(buffer_text(&text)) != text.length) {
        error_record(error, ERROR_FAILED, "the value has a NUL character");
        return NULL;
    }
    buffer_drop(&text, strspn(buffer_text(&text), " \t\r\n"));
    AUTO_FREE char *line = text_trim(buffer_take(&text));
    AUTO_FREE char *value = unwrap(line);
    return check(value, error) < 0 ? NULL : text_copy(value);
}

/* Only from a list, since the first words of a pass phrase look like a prefix too. */
static size_t public_prefix_length(const char *value)
{
    static const char *const prefixes[] = {
        "sk-ant-api03-", "sk-ant-admin01-",
        "sk-ant-oat01-", "sk-ant-",
        "sk-proj-",      "sk-svcacct-",
        "sk-admin-",     "sk-or-v1-",
        "sk-",           "sk_live_",
        "sk_test_",      "rk_live_",
        "rk_test_",      "AIza",
        "ya29.",         "github_pat_",
        "ghp_",          "gho_",
        "ghs_",          "ghu_",
        "glpat-",        "npm_",
        "pypi-",         "dckr_pat_",
        "hf_",           "gsk_",
        "xai-",          "xoxb-",
        "xoxp-",         "xapp-",
        "lin_api_",      "dop_v1_",
    };
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts(value, prefixes[i]) &&
            strlen(value) >= strlen(prefixes[i]) + SECRET_VALUE_LEAST)
            return strlen(prefixes[i]);
    return 0;
}

/* Dashes that group hex digits, as in a UUID, are part of the shape. */
static const char *alphabet_of(const char *text, bool *keeps_dashes)
{
    static const char *const with_dashes[] = {"-" DIGITS "abcdef", "-" DIGITS "ABCDEF"};
    for (size_t i = 0; i < COUNT_OF(with_dashes); i++) {
        *keeps_dashes = !text[strspn(text, with_dashes[i])];
        if (*keeps_dashes)
            return with_dashes[i] + 1;
    }
    return DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
}

char *secret_value_make_placeholder(const char *value)
{
    char *placeholder = text_copy(value);
    char *rest = placeholder + public_prefix_length(value);
    bool keeps_dashes;
    const char *alphabet = alphabet_of(rest, &keeps_dashes);
    for (char *at = rest; *at; at++)
        if (*at != '-' || !keeps_dashes)
            *at = alphabet[strtoul(digest_random(8).text, NULL, 16) % strlen(alphabet)];
    return placeholder;
}

bool secret_value_is_shaped_like(const char *value, const char *placeholder)
{
    const size_t prefix = public_prefix_length(value);
    return strlen(value) == strlen(placeholder) && prefix == public_prefix_length(placeholder) &&
           strncmp(value, placeholder, prefix) == 0 && !text_equal(value, placeholder);
}
