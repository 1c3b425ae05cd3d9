/* Reads config files as people save them, into UTF-8 with plain line ends. Blocks. */
#pragma once

#include <stdbool.h>

#include "common/error.h"
#include "common/os/task.h"

struct config_source {
    char *path;
    char *text; /* NULL if there is no file */
};

/* The project's yard.yaml or yard.yml. The guest can write it, so no link is followed. */
int source_read_project(const char *folder, struct config_source *source, struct error *error);
/* A file of the user's own. */
int source_read_file(const char *path, struct config_source *source, struct error *error);
/* A file that the project's config names. It must exist, and no link in the project is followed. */
int source_read_named(const char *project, const char *location, struct config_source *source,
                      struct error *error);
void source_free(struct config_source *source);

/* Whether a location is a path, rather than a URL or one of Lima's `template:` names. */
bool source_is_file(const char *location);
/* Such a path, with a leading ~ spelled out, as an absolute one. Caller frees. */
char *source_locate(const char *folder, const char *location, const struct task *task);
