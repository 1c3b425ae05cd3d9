/* All that a VM's broker goes by: for which hosts it opens TLS, and what it does there. Pure. */
#pragma once

#include "common/net/port_list.h"
#include "model/http_rule.h"
#include "model/secret.h"

#define AUTO_BROKER_TERMS __attribute__((cleanup(broker_terms_free)))

/* A zeroed struct opens no host. */
struct broker_terms {
    struct secret_list secrets;
    struct http_rules http;
    /* These are PEM, and NULL if no host is opened or they could not be had. */
    char *authority_key, *authority_certificate; /* the project's own */
    char *roots;                                 /* those that the host trusts */
};

bool broker_terms_open_host(const struct broker_terms *terms, const struct endpoint *endpoint);
/* Adds the names and *.wildcards of the opened hosts, and the ports on which TLS is expected. */
void broker_terms_list_hosts(const struct broker_terms *terms, struct text_list *names,
                             struct port_list *ports);
/* A text that changes whenever a connection to that host must not go on as it is. Caller frees. */
char *broker_terms_of_host(const struct broker_terms *terms, const struct endpoint *endpoint);

/* It holds the secrets' values and the authority's key. */
json_t *broker_terms_to_json(const struct broker_terms *terms);
bool broker_terms_from_json(const json_t *object, struct broker_terms *terms);
/* Overwrites `to`, and frees nothing that it held. */
void broker_terms_copy(struct broker_terms *to, const struct broker_terms *from);
bool broker_terms_equal(const struct broker_terms *a, const struct broker_terms *b);
void broker_terms_free(struct broker_terms *terms);
