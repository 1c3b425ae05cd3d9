/* The value of a RUN --mount flag, in the spelling that podman understands. */
#pragma once

#include <jansson.h>

#include "common/error.h"

/* An object of options, each under its main name. "type" is always there. NULL on failure. */
json_t *mount_parse(const char *text, struct error *error);
/* The whole flag. The caller frees it. */
char *mount_format(json_t *mount);
