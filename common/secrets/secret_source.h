/* Where a secret's value comes from, and the two sources that a process must ask for itself. */
#pragma once

#include <stdbool.h>

#include "common/os/shell_command.h"

enum secret_source {
    SECRET_STORED, /* it came on standard input, and yard keeps it */
    SECRET_FILE,
    SECRET_VARIABLE,
    SECRET_COMMAND,
};

/* Indexed by the enum, and ends with NULL. */
extern const char *const secret_source_names[];

bool secret_source_needs_asking(enum secret_source source);
/* The value of this process's variable, or from the command; or NULL. Blocks. Caller frees. */
char *secret_source_ask(enum secret_source source, const char *origin, enum shell_company company,
                        struct error *error);
/* Puts the secret's name and a hint on a failure to read it, and gives -1. */
int secret_source_blame(const char *name, struct error *error);
