/* What yardd must know of the calling process, since it outlives the shell that started it. */
#pragma once

#include "common/json.h"

/* The variables that matter to yardd, for a request's `settings`. */
json_t *caller_settings(void);
/* Those that say which registries package managers use, as NAME=VALUE. They are not stored. */
json_t *caller_registry_variables(void);
/* The current folder, for a request's `folder`. */
json_t *caller_folder(void);
