#include "store/secret_source.h"

#include <stdlib.h>

#include "model/secret_value.h"

bool secret_source_needs_asking(const struct secret *secret)
{
    return secret->source == SECRET_VARIABLE || secret->source == SECRET_COMMAND;
}

static int read_bytes(const struct secret *secret, enum shell_company company, struct buffer *bytes,
                      struct error *error)
{
    if (secret->source == SECRET_COMMAND)
        return shell_command_read(secret->origin, company, SECRET_SOURCE_LIMIT, bytes, error);
    const char *text = getenv(secret->origin);
    if (!text)
        return error_fail(error, "the variable %s is not set", secret->origin);
    buffer_add_text(bytes, text);
    return 0;
}

int secret_source_ask(struct secret *secret, enum shell_company company, struct error *error)
{
    AUTO_BUFFER struct buffer bytes = {0};
    if (read_bytes(secret, company, &bytes, error) < 0)
        return -1;
    AUTO_FREE char *value = secret_value_clean(&bytes, error);
    secret_set_value(secret, value);
    return value ? 0 : -1;
}

int secret_source_blame(const struct secret *secret, struct error *error)
{
    error_prefix(error, "cannot read the secret %s", secret->name);
    return error_hint(error, "`yard secret ls` shows its source, and `yard secret set` changes it");
}
