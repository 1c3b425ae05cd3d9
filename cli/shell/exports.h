/* Variables, in the form that the user's shell or CI takes. */
#pragma once

#include "cli/verbs.h"

enum exports_format {
    EXPORTS_SH,
    EXPORTS_FISH,
    EXPORTS_GITHUB,
    EXPORTS_JSON,
};

/* The one that the options ask for. After a failure it is sh. */
int exports_choose_format(const struct invocation *invocation, enum exports_format *format,
                          struct error *error);
/* A null value unsets the variable. */
void exports_print(enum exports_format format, json_t *changes);
/* Points clients at the engine that yardd's `variables` are for. */
void exports_print_engine(enum exports_format format, const json_t *variables);
/* Points clients at a dead socket, so that none goes on to another engine. */
void exports_print_dead(enum exports_format format);
/* The same after a verb has failed, unless a person reads the output. An eval of it fails too. */
void exports_print_failure(const struct invocation *invocation);
