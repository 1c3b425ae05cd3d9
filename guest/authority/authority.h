/*
 * The project's certificate authority, with which the host opens TLS. docs/authority.md has the
 * whole picture. Both calls block, and any thread may make them.
 */
#pragma once

#include "common/text_list.h"

struct authority_request {
    const char *authority; /* what pem_marked gives, or "" to withdraw it */
    const struct text_list *registries;
    bool is_final; /* later requests are ignored */
};

/* Gives 1 if the certificate is another than before, 0 if not, or -1. */
int authority_change(const struct authority_request *request, struct error *error);
/* Adds to the variables of a command in the box, if there is an authority. */
void authority_add_variables(const char *folder, struct text_list *variables);
