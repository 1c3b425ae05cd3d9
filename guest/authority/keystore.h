/*
 * Java's trust stores. Every Java reads the format JKS, so that is what is written, with the usual
 * password "changeit". Pure.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/buffer.h"

#define AUTO_KEYSTORE __attribute__((cleanup(keystore_free)))

/* A zeroed struct is an empty store. */
struct keystore {
    struct buffer entries; /* as JKS has them */
    uint32_t count;
};

/*
 * Each adds what the file trusts, apart from yard's authority. It adds nothing and gives false if
 * the file has another format or holds a key. Writing what the first has read gives the same file.
 */
bool keystore_read_jks(struct keystore *store, const struct buffer *file);
/* Only the kind without a password, which Java has shipped since version 18. Names are lost. */
bool keystore_read_pkcs12(struct keystore *store, const struct buffer *file);
void keystore_read_pem(struct keystore *store, const char *text);

/* Fills the empty `file`. `authority` is PEM, or "" for none. */
void keystore_write(const struct keystore *store, const char *authority, struct buffer *file);
void keystore_free(struct keystore *store);
