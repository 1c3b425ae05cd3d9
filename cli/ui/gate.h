/*
 * Who may ask the page's server for what.
 *
 * Guests publish pages on other ports of the same address, so the proof is a token in a header,
 * which those can neither read nor set. A guest's page may also have had this very port earlier,
 * and left a cached script or a service worker in the browser. So each start has a host name of its
 * own below .localhost, which browsers take for the loopback address.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/digest.h"

struct gate {
    char host[64]; /* with the port */
    struct digest_text token;
    /* Told to the page, which never repeats it. So whoever gets the port next cannot know it. */
    struct digest_text server_mark;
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

/* With a fresh name and fresh secrets. */
struct gate gate_new(uint16_t port);
/* For the user. The token is in the fragment, which a browser sends to no server. Caller frees. */
char *gate_address(const struct gate *gate);
enum gate_verdict gate_judge(const struct gate *gate, const struct gate_claims *claims);
