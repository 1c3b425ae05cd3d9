#include "egress/broker/swap.h"

#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "egress/broker/base64.h"

enum {
    SCHEME_LIMIT = 20
};

/* How much of the text is a word and the spaces after it, or 0. */
static size_t scheme_length(const char *text)
{
    const size_t length = strcspn(text, " ");
    AUTO_FREE char *word = text_slice(text, length);
    const size_t whole = length + strspn(text + length, " ");
    return text[length] && whole <= SCHEME_LIMIT && text_is_plain(word, "-") ? whole : 0;
}

/* NULL if the placeholder is neither the user nor the password. */
static char *swap_in_login(const char *login, const char *placeholder, const char *value)
{
    const char *colon = strchr(login, ':');
    if (!colon)
        return NULL;
    AUTO_FREE char *user = text_slice(login, (size_t)(colon - login));
    const bool in_user = text_equal(user, placeholder);
    const bool in_password = text_equal(colon + 1, placeholder);
    if (!in_user && !in_password)
        return NULL;
    return text_format("%s:%s", in_user ? value : user, in_password ? value : colon + 1);
}

static char *swap_in_basic(const char *encoded, const char *placeholder, const char *value)
{
    AUTO_FREE char *login = base64_to_text(encoded);
    AUTO_FREE char *swapped = login ? swap_in_login(login, placeholder, value) : NULL;
    return swapped ? base64_of_text(swapped) : NULL;
}

enum swap_result swap_field(const struct secret *secret, struct field *field,
                            struct redactor *redactor)
{
    if (strcasecmp(field->name, secret->header) != 0)
        return SWAP_NOT_ITS_OWN;
    const char *value = secret->value ? secret->value : "";
    const size_t scheme = scheme_length(field->value);
    const char *credential = field->value + scheme;
    AUTO_FREE char *swapped = NULL;
    if (text_equal(credential, secret->placeholder))
        swapped = text_copy(value);
    else if (strncasecmp(field->value, "basic ", strlen("basic ")) == 0)
        swapped = swap_in_basic(credential, secret->placeholder, value);
    if (!swapped)
        return SWAP_NOT_ITS_OWN;
    if (!secret->value)
        return SWAP_NO_VALUE;

    redactor_add(redactor, swapped, credential);
    AUTO_FREE char *old_value = field->value;
    field->value = text_format("%.*s%s", (int)scheme, old_value, swapped);
    field->is_secret = true;
    return SWAP_DONE;
}
