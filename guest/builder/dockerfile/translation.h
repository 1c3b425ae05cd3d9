/*
 * Turns a Dockerfile for BuildKit into one that podman builds with the same result, and finds out
 * what the build needs from the client.
 */
#pragma once

#include "guest/builder/dockerfile/dockerfile.h"
#include "guest/builder/dockerfile/translation_types.h"

#define AUTO_TRANSLATION __attribute__((cleanup(translation_free)))

int translation_make(const struct dockerfile *dockerfile, const struct translation_input *input,
                     struct translation *translation, struct error *error);
void translation_free(struct translation *translation);
