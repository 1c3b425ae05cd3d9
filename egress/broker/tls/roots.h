/* The authorities that vouch for servers. They are slow to read, so connections share them. */
#pragma once

#include <gnutls/gnutls.h>

struct roots {
    gnutls_certificate_credentials_t credentials;
    char *text;
    unsigned holders;
};

/* `text` is PEM, or NULL for none. */
struct roots *roots_hold(const char *text);
/* Accepts NULL. */
void roots_release(struct roots *roots);
