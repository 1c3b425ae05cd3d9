#include "egress/broker/tls/leaf.h"

#include <string.h>
#include <sys/param.h>

#include "common/x509.h"

enum {
    DAY = 24 * 60 * 60
};

/* It is good since yesterday, for a guest whose clock is behind, but never before its issuer. */
static int describe(const struct x509_pair *leaf, gnutls_x509_crt_t issuer, const char *host)
{
    gnutls_x509_crt_t certificate = leaf->certificate;
    const time_t now = time(NULL);
    const time_t start = MAX(now - DAY, gnutls_x509_crt_get_activation_time(issuer));
    const time_t end = MIN(now + (time_t)30 * DAY, gnutls_x509_crt_get_expiration_time(issuer));
    if (x509_describe(leaf, "O=yard", start, end) < 0)
        return -1;
    unsigned char issuer_id[X509_KEY_ID_LIMIT];
    size_t id_size = sizeof(issuer_id);
    if (gnutls_x509_crt_get_subject_key_id(issuer, issuer_id, &id_size, NULL) < 0)
        return -1;
    if (gnutls_x509_crt_set_authority_key_id(certificate, issuer_id, id_size) < 0)
        return -1;
    if (gnutls_x509_crt_set_subject_alt_name(certificate, GNUTLS_SAN_DNSNAME, host,
                                             (unsigned)strlen(host), GNUTLS_FSAN_SET) < 0)
        return -1;
    if (gnutls_x509_crt_set_basic_constraints(certificate, 0, -1) < 0)
        return -1;
    if (gnutls_x509_crt_set_key_usage(certificate, GNUTLS_KEY_DIGITAL_SIGNATURE) < 0)
        return -1;
    return gnutls_x509_crt_set_key_purpose_oid(certificate, GNUTLS_KP_TLS_WWW_SERVER, 0);
}

gnutls_certificate_credentials_t leaf_issue(const struct broker_terms *terms, const char *host)
{
    AUTO_X509_PAIR struct x509_pair authority = x509_pair_new();
    AUTO_X509_PAIR struct x509_pair leaf = x509_pair_new();
    if (x509_read_key(&authority, terms->authority_key) < 0)
        return NULL;
    if (x509_read_certificate(&authority, terms->authority_certificate) < 0)
        return NULL;
    if (x509_make_key(&leaf) < 0)
        return NULL;
    if (describe(&leaf, authority.certificate, host) < 0)
        return NULL;
    if (x509_sign(&leaf, &authority) < 0)
        return NULL;
    gnutls_certificate_credentials_t credentials;
    if (gnutls_certificate_allocate_credentials(&credentials) < 0)
        return NULL;
    if (gnutls_certificate_set_x509_key(credentials, &leaf.certificate, 1, leaf.key) >= 0)
        return credentials;
    gnutls_certificate_free_credentials(credentials);
    return NULL;
}
