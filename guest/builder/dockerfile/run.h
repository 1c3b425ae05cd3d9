/* Translates a RUN: its mounts, and what its place in the cache must depend on. */
#pragma once

#include "guest/builder/dockerfile/dockerfile.h"
#include "guest/builder/dockerfile/scope.h"

/* One instruction's translation, as it is put together. */
struct step {
    const struct instruction *instruction;
    struct text_list flags;
    struct buffer arguments;
    struct buffer following; /* lines to come between the instruction and its own heredocs */
    struct buffer prelude;   /* shell commands that must come before a RUN's own */
    struct buffer cache_key; /* what a RUN depends on, and podman would overlook */
};

int run_translate(struct scope *scope, struct step *step, struct error *error);
