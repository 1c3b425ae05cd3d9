/* Which package has a program that the host lacks, on each family of distributions. */
#pragma once

#include "common/error.h"

/* How to get a program on this system. Blocks. Caller frees. */
char *advice_install(const char *program);
/* The same for the system that an os-release text describes. */
char *advice_install_on(const char *os_release, const char *program);
/* Sets the error to say that a program is missing, and how to get it. Always gives -1. */
int advice_missing(const char *program, struct error *error);
