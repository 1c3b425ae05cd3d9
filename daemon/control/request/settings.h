/* A caller's settings are a JSON object of the variables that matter to yardd. */
#pragma once

#include "common/json.h"

/* As an environment for programs; NULL for NULL. */
char **settings_environment(const json_t *settings);
void settings_free_environment(char **environment);
