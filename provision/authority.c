#include "provision/authority.h"

#include <gnutls/x509-ext.h>
#include <string.h>

#include "common/text.h"
#include "common/x509.h"
#include "store/project.h"

#define AUTHORITY_FILE "authority.json"

enum {
    AUTHORITY_VERSION = 1,
    DAY = 24 * 60 * 60,
    LIFETIME_DAYS = 3650,
    RENEWAL_DAYS = 365, /* before its end */
};

/* A name in a constraint covers those below it too, so a wildcard needs only its base. */
static int add_constraints(gnutls_x509_name_constraints_t constraints, const json_t *names)
{
    /* An address and a mask of zeros, for IPv4 and for IPv6. */
    static unsigned char zeros[32];
    static const gnutls_datum_t all_addresses[] = {{zeros, 8}, {zeros, 32}};
    int result = 0;
    for (size_t i = 0; i < json_array_size(names) && result >= 0; i++) {
        const char *name = json_text_item(names, i);
        name += text_starts(name, "*.") ? strlen("*.") : 0;
        const gnutls_datum_t datum = {(unsigned char *)name, (unsigned)strlen(name)};
        result =
            gnutls_x509_name_constraints_add_permitted(constraints, GNUTLS_SAN_DNSNAME, &datum);
    }
    for (size_t i = 0; i < COUNT_OF(all_addresses) && result >= 0; i++)
        result = gnutls_x509_name_constraints_add_excluded(constraints, GNUTLS_SAN_IPADDRESS,
                                                           &all_addresses[i]);
    return result;
}

static int constrain(gnutls_x509_crt_t certificate, const json_t *names)
{
    gnutls_x509_name_constraints_t constraints;
    int result = gnutls_x509_name_constraints_init(&constraints);
    if (result < 0)
        return result;
    result = add_constraints(constraints, names);
    if (result >= 0)
        result = gnutls_x509_crt_set_name_constraints(certificate, constraints, 1);
    gnutls_x509_name_constraints_deinit(constraints);
    return result;
}

static int certify(const struct x509_pair *pair, const char *project_id, const json_t *names)
{
    AUTO_FREE char *subject = text_format("CN=yard project %s,O=yard", project_id);
    const time_t now = time(NULL);
    int result =
        x509_describe(pair, subject, now - (time_t)7 * DAY, now + (time_t)LIFETIME_DAYS * DAY);
    if (result >= 0)
        result = gnutls_x509_crt_set_basic_constraints(pair->certificate, 1, 0);
    if (result >= 0)
        result = gnutls_x509_crt_set_key_usage(pair->certificate, GNUTLS_KEY_KEY_CERT_SIGN);
    if (result >= 0)
        result = constrain(pair->certificate, names);
    return result < 0 ? result : x509_sign(pair, pair);
}

static void keep_pem(json_t *stored, const char *key, gnutls_datum_t *pem)
{
    json_object_set_new(stored, key, json_stringn((const char *)pem->data, pem->size));
    gnutls_free(pem->data);
}

static int export_pair(const struct x509_pair *pair, json_t *stored)
{
    gnutls_datum_t pem;
    int result = gnutls_x509_privkey_export2(pair->key, GNUTLS_X509_FMT_PEM, &pem);
    if (result < 0)
        return result;
    keep_pem(stored, "key", &pem);
    result = gnutls_x509_crt_export2(pair->certificate, GNUTLS_X509_FMT_PEM, &pem);
    if (result >= 0)
        keep_pem(stored, "certificate", &pem);
    return result;
}

/* Keeps the key that `stored` has. */
static int issue(json_t *stored, const char *project_id, json_t *names)
{
    AUTO_X509_PAIR struct x509_pair pair = x509_pair_new();
    const char *key = json_string_value(json_at(stored, "key"));
    int result = key ? x509_read_key(&pair, key) : x509_make_key(&pair);
    if (result >= 0)
        result = certify(&pair, project_id, names);
    json_object_set(stored, "names", names);
    return result < 0 ? result : export_pair(&pair, stored);
}

static bool is_current(const json_t *stored, const json_t *names)
{
    AUTO_X509_PAIR struct x509_pair pair = x509_pair_new();
    if (x509_read_key(&pair, json_text(stored, "key")) < 0 ||
        x509_read_certificate(&pair, json_text(stored, "certificate")) < 0)
        return false;
    const time_t now = time(NULL);
    const time_t end = gnutls_x509_crt_get_expiration_time(pair.certificate);
    return json_equal(json_at(stored, "names"), names) &&
           gnutls_x509_crt_get_activation_time(pair.certificate) <= now &&
           now < end - (time_t)RENEWAL_DAYS * DAY;
}

static int renew(const char *path, json_t *stored, const char *project_id, json_t *names,
                 struct error *error)
{
    const int result = issue(stored, project_id, names);
    if (result < 0)
        return error_fail(error, "cannot make a certificate with %s: %s", path,
                          gnutls_strerror(result));
    return json_write_stored(path, AUTHORITY_VERSION, stored, error);
}

static json_t *opened_names(const struct broker_terms *terms)
{
    AUTO_TEXT_LIST struct text_list names = {0};
    struct port_list ports = {0};
    broker_terms_list_hosts(terms, &names, &ports);
    port_list_free(&ports);
    return text_list_to_json(&names);
}

int authority_obtain(const struct project *project, struct broker_terms *terms, struct error *error)
{
    AUTO_FREE char *path = project_file(project, AUTHORITY_FILE);
    json_auto_t *names = opened_names(terms);
    json_auto_t *stored = NULL;
    int result = json_read_stored(path, AUTHORITY_VERSION, &stored, error);
    if (!stored)
        stored = json_object();
    if (result == 0 && !is_current(stored, names))
        result = renew(path, stored, project->id, names, error);
    if (result < 0)
        return error_hint(error, "if that file is damaged, remove it; yard then makes a new one");
    terms->authority_key = text_copy(json_text(stored, "key"));
    terms->authority_certificate = text_copy(json_text(stored, "certificate"));
    return 0;
}
