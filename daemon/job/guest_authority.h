/* Has a guest trust its project's certificate authority. */
#pragma once

#include "daemon/channel/guest.h"
#include "model/broker_terms.h"

/* The request for the call, with nothing secret in it. It is empty if there is no authority. */
json_t *guest_authority_describe(const struct broker_terms *terms);
/* Blocks. The agent of a VM that an earlier yard started is left as it is. */
int guest_authority_send(const struct guest *guest, const json_t *request, struct error *error);
