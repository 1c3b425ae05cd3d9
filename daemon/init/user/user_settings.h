#pragma once

#include "daemon/init/survey.h"

/*
 * Adds the registries that the user's own files and variables name, and the files that make the
 * box use them. Those of a tool that the repo does not use are only mentioned. Go has its own
 * module. Blocks.
 */
void user_settings_search(struct survey *survey);
