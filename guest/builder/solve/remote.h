/* Contexts given by a URL: a git repository, an archive, or the client's standard input. */
#pragma once

#include "guest/builder/solve/job.h"

/*
 * Gives the folder that has its files, or NULL. A download that is no archive becomes the one file
 * in that folder, called `lone_name`. The caller frees the result. Blocks.
 */
char *remote_fetch(const struct job *job, const char *url, const char *lone_name, bool keep_git,
                   struct error *error);
