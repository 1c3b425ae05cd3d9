#include "egress/broker/tls/roots.h"

#include <stdlib.h>
#include <string.h>

#include "common/text.h"

static struct roots *latest;

static struct roots *read_roots(const char *text)
{
    struct roots *roots = memory_new(sizeof(*roots));
    *roots = (struct roots){.text = text_copy(text), .holders = 1};
    if (gnutls_certificate_allocate_credentials(&roots->credentials) < 0)
        abort();
    const gnutls_datum_t pem = {(unsigned char *)roots->text, (unsigned)strlen(text)};
    gnutls_certificate_set_x509_trust_mem(roots->credentials, &pem, GNUTLS_X509_FMT_PEM);
    return roots;
}

struct roots *roots_hold(const char *text)
{
    text = text ? text : "";
    if (!latest || !text_equal(latest->text, text)) {
        roots_release(latest);
        latest = read_roots(text);
    }
    latest->holders++;
    return latest;
}

void roots_release(struct roots *roots)
{
    if (!roots || --roots->holders)
        return;
    gnutls_certificate_free_credentials(roots->credentials);
    free(roots->text);
    free(roots);
}
