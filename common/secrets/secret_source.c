#include "common/secrets/secret_source.h"

#include <stdlib.h>

#include "common/secrets/secret_value.h"

const char *const secret_source_names[] = {"stdin", "file", "env", "command", NULL};

bool secret_source_needs_asking(enum secret_source source)
{
    return source == SECRET_VARIABLE || source == SECRET_COMMAND;
}

static int read_variable(const char *name, struct buffer *bytes, struct error *error)
{
    const char *text = getenv(name);
    if (!text)
        return error_fail(error, "the variable %s is not set", name);
    buffer_add_text(bytes, text);
    return 0;
}

char *secret_source_ask(enum secret_source source, const char *origin, enum shell_company company,
                        struct error *error)
{
    AUTO_BUFFER struct buffer bytes = {0};
    const int result = source == SECRET_COMMAND
                           ? shell_command_read(origin, company, SECRET_SOURCE_LIMIT, &bytes, error)
                           : read_variable(origin, &bytes, error);
    return result < 0 ? NULL : secret_value_clean(&bytes, error);
}

int secret_source_blame(const char *name, struct error *error)
{
    error_prefix(error, "cannot read the secret %s", name);
    return error_hint(error, "`yard secret ls` shows its source, and `yard secret set` changes it");
}
