/* The certificate with which the broker stands for one host, signed by the project's authority. */
#pragma once

#include <gnutls/gnutls.h>

#include "model/broker_terms.h"

/* A new one, with a new key. NULL if the terms have no usable authority. Caller frees. */
gnutls_certificate_credentials_t leaf_issue(const struct broker_terms *terms, const char *host);
