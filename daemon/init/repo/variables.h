/*
 * The variables that a file of the repo defines. Their values never come from the user's
 * environment, and one that is named like a secret has none. Pure.
 */
#pragma once

#include "daemon/init/formats/key_values.h"

#define AUTO_VARIABLES __attribute__((cleanup(variables_free)))
#define VARIABLE_NAME "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* A zeroed struct is empty. */
struct variables {
    struct key_values values;
    size_t expansions; /* counted, so that a made-up file cannot take long */
};

void variables_set(struct variables *variables, const char *name, const char *value);
/* The value that was set last, or NULL. Borrowed. */
const char *variables_get(const struct variables *variables, const char *name);
/* Spells out $NAME, ${NAME} and ${NAME:-DEFAULT}. One with no value stays. Caller frees. */
char *variables_expand(struct variables *variables, const char *text);
/*
 * Spells out only a variable at the start of an image's name, and only if it has the whole host.
 * This is for a .env file, whose values may be secret. Gives NULL if it cannot. Caller frees.
 */
char *variables_expand_registry(const struct variables *variables, const char *image);
void variables_free(struct variables *variables);
