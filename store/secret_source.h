/* Reads a secret from a variable or a command of this process's. Blocks. */
#pragma once

#include "common/os/shell_command.h"
#include "model/secret.h"

bool secret_source_needs_asking(const struct secret *secret);
/* Sets the secret's value. */
int secret_source_ask(struct secret *secret, enum shell_company company, struct error *error);
/* Puts the secret's name and a hint on a failure to read it, and gives -1. */
int secret_source_blame(const struct secret *secret, struct error *error);
