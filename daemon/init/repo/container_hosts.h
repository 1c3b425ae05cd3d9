/* What compose files and Dockerfiles have in common: images, commands and variables. Pure. */
#pragma once

#include "daemon/init/repo/repo_file.h"

/* Adds the registry of an image. */
void container_hosts_add_image(const struct repo_file *file, const char *written);
/* Adds the host of each URL in the text. */
void container_hosts_add_downloads(const struct repo_file *file, const char *text);
/* Adds a variable's URLs if its name says that a build fetches from them. */
void container_hosts_add_variable(const struct repo_file *file, const char *name,
                                  const char *value);
/* Notes which package managers a command runs. */
void container_hosts_note_tools(const struct repo_file *file, const char *command);
