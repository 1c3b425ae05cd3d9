/*
 * What must change in this process's variables, which are its shell's. Each result is
 * {NAME: VALUE}, where null unsets the variable.
 *
 * A value of the user's own that yard displaces is kept in a second variable, and comes back once
 * yard has no value for that name. So the shell holds all the state, and its children inherit it.
 */
#pragma once

#include "common/json.h"

enum changes_memory {
    CHANGES_FORGET, /* for output that is no shell's: the user's values are not kept */
    CHANGES_REMEMBER,
};

/*
 * Sets `variables`, and takes away what else would lead clients elsewhere or was another project's.
 */
json_t *changes_to_enter(const json_t *variables, enum changes_memory memory);
/* Takes away all of yard's values, and brings back the user's. */
json_t *changes_to_leave(void);
/* Whether a variable of that name must be unset for as long as clients are to use yard's engine. */
bool changes_is_rival(const char *name);
