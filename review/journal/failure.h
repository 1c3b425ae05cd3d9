/* Errors that name a path, which a guest may have chosen. Each gives -1. */
#pragma once

#include "common/error.h"

/* "PATH PROBLEM" */
int journal_fail(struct error *error, const char *path, const char *problem);
/* "cannot VERB PATH", and what errno says. */
int journal_fail_errno(struct error *error, const char *verb, const char *path);
