/* SHA-256, for cache keys, and random identifiers. */
#pragma once

#include <nettle/sha2.h>

#include "common/error.h"

struct digest {
    struct sha256_ctx state;
};

/* Lower-case hex. */
struct digest_text {
    char text[65];
};

void digest_start(struct digest *digest);
/* Texts are kept apart, so that "ab", "c" differs from "a", "bc". */
void digest_add_text(struct digest *digest, const char *text);
void digest_add(struct digest *digest, const void *data, size_t length);
/* Both block. The second covers only the file's size and time, which is enough for programs. */
int digest_add_file(struct digest *digest, const char *path, struct error *error);
int digest_add_stamp(struct digest *digest, const char *path, struct error *error);
struct digest_text digest_finish(struct digest *digest, size_t characters);

struct digest_text digest_of_text(const char *text, size_t characters);
struct digest_text digest_random(size_t characters);
