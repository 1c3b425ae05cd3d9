/*
 * The project that a folder is in, straight from the records that yardd keeps. It needs no yardd,
 * and reads nothing in the project's own folder, where a VM or a stranger may have written. Blocks.
 */
#pragma once

#include "model/project.h"

/*
 * Gives the variables for the project that the real path `folder` is in, or NULL in `*variables` if
 * it is in none that has a record.
 */
int known_project_variables(const char *folder, json_t **variables, struct error *error);
