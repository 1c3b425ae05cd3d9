#include "common/x509.h"

#include <gnutls/crypto.h>
#include <stdlib.h>
#include <string.h>

enum {
    SERIAL_SIZE = 16
};

struct x509_pair x509_pair_new(void)
{
    struct x509_pair pair;
    if (gnutls_x509_privkey_init(&pair.key) < 0 || gnutls_x509_crt_init(&pair.certificate) < 0)
        abort();
    return pair;
}

void x509_pair_free(struct x509_pair *pair)
{
    gnutls_x509_privkey_deinit(pair->key);
    gnutls_x509_crt_deinit(pair->certificate);
}

int x509_make_key(const struct x509_pair *pair)
{
    return gnutls_x509_privkey_generate(pair->key, GNUTLS_PK_ECDSA,
                                        GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1), 0);
}

static gnutls_datum_t datum_of(const char *text)
{
    text = text ? text : "";
    return (gnutls_datum_t){(unsigned char *)text, (unsigned)strlen(text)};
}

int x509_read_key(const struct x509_pair *pair, const char *text)
{
    const gnutls_datum_t pem = datum_of(text);
    return gnutls_x509_privkey_import(pair->key, &pem, GNUTLS_X509_FMT_PEM);
}

int x509_read_certificate(const struct x509_pair *pair, const char *text)
{
    const gnutls_datum_t pem = datum_of(text);
    return gnutls_x509_crt_import(pair->certificate, &pem, GNUTLS_X509_FMT_PEM);
}

static int set_serial(gnutls_x509_crt_t certificate)
{
    unsigned char serial[SERIAL_SIZE];
    const int result = gnutls_rnd(GNUTLS_RND_NONCE, serial, sizeof(serial));
    if (result < 0)
        return result;
    /* It must be positive, and have no zero in front. */
    serial[0] = 1;
    return gnutls_x509_crt_set_serial(certificate, serial, sizeof(serial));
}

static int set_key(const struct x509_pair *pair)
{
    unsigned char id[X509_KEY_ID_LIMIT];
    size_t size = sizeof(id);
    int result = gnutls_x509_crt_set_key(pair->certificate, pair->key);
    if (result >= 0)
        result = gnutls_x509_privkey_get_key_id(pair->key, 0, id, &size);
    if (result >= 0)
        result = gnutls_x509_crt_set_subject_key_id(pair->certificate, id, size);
    return result;
}

int x509_describe(const struct x509_pair *pair, const char *subject, time_t start, time_t end)
{
    int result = gnutls_x509_crt_set_version(pair->certificate, 3);
    if (result >= 0)
        result = set_serial(pair->certificate);
    if (result >= 0)
        result = set_key(pair);
    if (result >= 0)
        result = gnutls_x509_crt_set_dn(pair->certificate, subject, NULL);
    if (result >= 0)
        result = gnutls_x509_crt_set_activation_time(pair->certificate, start);
    if (result >= 0)
        result = gnutls_x509_crt_set_expiration_time(pair->certificate, end);
    return result;
}

int x509_sign(const struct x509_pair *pair, const struct x509_pair *issuer)
{
    return gnutls_x509_crt_sign2(pair->certificate, issuer->certificate, issuer->key,
                                 GNUTLS_DIG_SHA256, 0);
}
