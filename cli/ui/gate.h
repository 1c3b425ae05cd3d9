/*
 * Who may ask the page's server for what. Guests publish pages on other ports of the same address,
 * which a browser sends the same cookies. So the only proof is a header, which other pages can
 * neither read nor set.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/digest.h"

struct gate {
    char host[sizeof("127.0.0.1:65535")];
    struct digest_text token;
};

/* A request's headers. Each is NULL if absent. */
struct gate_claims {
    const char *host, *origin, *authorization;
};

enum gate_verdict {
    GATE_OTHER_HOST,   /* as when a name that an attacker owns has been pointed at loopback */
    GATE_OTHER_ORIGIN, /* another page asks */
    GATE_VISITOR,      /* may load the page's files, which hold no secret */
    GATE_USER,         /* may ask yardd too */
};

/* With a fresh token. */
struct gate gate_new(uint16_t port);
/* For the user. The token is in the fragment, which a browser sends to no server. Caller frees. */
char *gate_address(const struct gate *gate);
enum gate_verdict gate_judge(const struct gate *gate, const struct gate_claims *claims);
