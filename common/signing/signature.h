/* Ed25519 signatures of SHA-256 digests. Keys and signatures are written in lower-case hex. */
#pragma once

#include <stdbool.h>

#include "common/digest.h"

enum {
    SIGNATURE_KEY_LENGTH = 64,
    SIGNATURE_LENGTH = 128,
};

struct signature_key {
    char secret[SIGNATURE_KEY_LENGTH + 1];
    char public[SIGNATURE_KEY_LENGTH + 1];
};

struct signature {
    char text[SIGNATURE_LENGTH + 1];
};

/* Whether the text is exactly so many digits of lower-case hex. */
bool signature_is_hex(const char *text, size_t length);
/* False if `secret` is not a key. */
bool signature_key_from(const char *secret, struct signature_key *key);
/* Fails with ERROR_USAGE unless the text, which the user gave, is a public key. */
int signature_check_public(const char *text, struct error *error);

/* What is signed is "PURPOSE DIGEST", so a signature for one purpose is of no use for another. */
struct signature signature_make(const struct signature_key *key, const char *purpose,
                                struct digest_text digest);
bool signature_holds(const char *signature, const char *public, const char *purpose,
                     struct digest_text digest);
