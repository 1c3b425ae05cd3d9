/*
 * How yard-egress answers the target "lookup TYPE NAME": with a whole DNS message from the host's
 * resolver, or with a struct lookup_answer. A question for addresses always gets the second.
 *
 * The first version of the agent asks "resolve TYPE NAME", and gets the code without the finding.
 */
#pragma once

#include <stdint.h>

/* The channel carries these numbers, so they stay as they are. */
enum lookup_finding {
    LOOKUP_NOTHING,
    LOOKUP_PUBLIC,   /* the name has addresses, and all are public; or only a proxy can tell */
    LOOKUP_PRIVATE,  /* it has one that is not */
    LOOKUP_LOOPBACK, /* it has only loopback addresses */
    LOOKUP_UNLISTED, /* it is not in the allow list, so nobody was asked */
    LOOKUP_BUSY,     /* too many look-ups are open, and the asker should try again */
};

struct lookup_answer {
    uint8_t code;    /* a DNS reply code */
    uint8_t finding; /* an enum lookup_finding */
};
