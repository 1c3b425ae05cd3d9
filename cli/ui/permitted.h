/* What the page may ask of yardd. It cannot run a command, touch a secret or share a new folder. */
#pragma once

#include "common/json.h"

/* `request` may be NULL, or any JSON value. */
int permitted_check(const json_t *request, struct error *error);
