#include "daemon/secrets/concealment.h"

#include <string.h>

#include "common/buffer.h"
#include "daemon/secrets/terms.h"

static bool conceal_in_string(const struct secret *secret, json_t *string)
{
    const char *rest = json_string_value(string);
    if (!strstr(rest, secret->value))
        return false;
    AUTO_BUFFER struct buffer text = {0};
    for (const char *found; (found = strstr(rest, secret->value));) {
        buffer_add(&text, rest, (size_t)(found - rest));
        buffer_add_text(&text, secret->placeholder);
        rest = found + strlen(secret->value);
    }
    buffer_add_text(&text, rest);
    json_string_set(string, text.data);
    return true;
}

static bool conceal(const struct secret *secret, json_t *value)
{
    bool found = json_is_string(value) && conceal_in_string(secret, value);
    for (size_t i = 0; i < json_array_size(value); i++)
        found |= conceal(secret, json_array_get(value, i));
    const char *name;
    json_t *member;
    json_object_foreach (value, name, member)
        found |= conceal(secret, member);
    return found;
}

bool concealment_apply(const struct plan *plan, json_t *document)
{
    AUTO_SECRETS struct secret_list secrets = {0};
    terms_list_secrets(plan, &secrets);
    bool found = false;
    for (size_t i = 0; i < secrets.count; i++) {
        struct error ignored;
        if (values_fill(&secrets.items[i], VALUES_AT_HAND, NULL, &ignored) == 0)
            found |= conceal(&secrets.items[i], document);
    }
    return found;
}
