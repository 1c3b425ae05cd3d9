/* Runs a command line that the user has typed, for what it prints. Blocks. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

enum shell_company {
    SHELL_WITH_USER, /* it may ask on the terminal, and say what went wrong */
    SHELL_ALONE,     /* its messages are dropped, and it has a minute */
};

/*
 * It runs in the home folder with this process's variables, so never among a repo's files. Its
 * output goes through a pipe alone, and no error quotes it.
 */
int shell_command_read(const char *command, enum shell_company company, size_t limit,
                       struct buffer *output, struct error *error);
