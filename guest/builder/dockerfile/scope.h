/* What the names in an instruction stand for: variables, stages, contexts and images. */
#pragma once

#include "guest/builder/dockerfile/translation_types.h"

struct scope {
    const struct translation_input *input;
    struct translation *result;
    json_t *global_variables, *stage_variables; /* those whose values are known */
    json_t *shells;                             /* by stage: the array of its latest SHELL */
    bool stage_reads_context, earlier_stage_reads_context;
};

/* The current stage's name, which may be "". NULL before the first FROM. */
const char *scope_stage(const struct scope *scope);
/* Takes in the arguments of an ARG. */
void scope_declare(const struct scope *scope, const char *rest);
bool scope_is_stage(const struct scope *scope, const char *name);
/*
 * What follows FROM or from=: a context, a stage or an image. An image gets its complete name, or
 * podman would take localhost/NAME for it. The caller frees the result.
 */
char *scope_resolve(const struct scope *scope, const char *word, const json_t *variables);
/* Notes that `path` is read from `context`, which may also be a stage or an image. */
void scope_note_path(struct scope *scope, const char *context, const char *path);
