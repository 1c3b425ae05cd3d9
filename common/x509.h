/* A certificate with its key, and the steps that issuing any takes. Failures are GnuTLS's codes. */
#pragma once

#include <gnutls/x509.h>
#include <time.h>

#define AUTO_X509_PAIR __attribute__((cleanup(x509_pair_free)))

enum {
    X509_KEY_ID_LIMIT = 64
};

struct x509_pair {
    gnutls_x509_privkey_t key;
    gnutls_x509_crt_t certificate;
};

/* Both parts are blank. */
struct x509_pair x509_pair_new(void);
void x509_pair_free(struct x509_pair *pair);

int x509_make_key(const struct x509_pair *pair);
/* Each takes PEM, and fails for NULL. */
int x509_read_key(const struct x509_pair *pair, const char *text);
int x509_read_certificate(const struct x509_pair *pair, const char *text);
/* Gives the certificate the pair's key, a random serial number, a subject and its dates. */
int x509_describe(const struct x509_pair *pair, const char *subject, time_t start, time_t end);
int x509_sign(const struct x509_pair *pair, const struct x509_pair *issuer);
