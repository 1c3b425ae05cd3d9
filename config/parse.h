/* The YAML edge: from the text of a config to a document (see config/document.h). Pure. */
#pragma once

#include "common/json.h"

enum config_owner {
    CONFIG_OF_PROJECT,
    CONFIG_OF_USER,
};

/*
 * Checks YAML text against the keys, and gives it as JSON with every value in its one form:
 * sizes in bytes, durations in seconds. NULL text is an empty config. `name` is for messages.
 */
json_t *config_parse(const char *text, const char *name, enum config_owner owner,
                     struct error *error);
