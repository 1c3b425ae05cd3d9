/* What yardd must know of the calling process, since it outlives the shell that started it. */
#pragma once

#include "common/json.h"

/* The variables that matter to yardd, for a request's `settings`. */
json_t *caller_settings(void);
/* Those that say which registries package managers use, as NAME=VALUE. They are not stored. */
json_t *caller_registry_variables(void);
/* Makes every later request to the user's own yardd one about this workspace. Borrows `name`. */
void caller_choose_workspace(const char *name);
/* NULL if none was chosen. */
const char *caller_workspace(void);
/* The current folder, for a request's `folder`. */
json_t *caller_folder(void);
