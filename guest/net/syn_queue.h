/* The first packets of outgoing TCP connections, which the kernel holds until they are answered. */
#pragma once

#include <netinet/in.h>

#include "common/error.h"
#include "common/net/connect_outcome.h"

struct syn {
    uint32_t packet; /* the kernel's number for it */
    uint16_t source_port;
    struct sockaddr_in destination;
};

/* The callee answers each, now or later. */
typedef void syn_queue_handler(const struct syn *syn);

int syn_queue_start(syn_queue_handler *handler, struct error *error);
/* Hands over all that the kernel has queued so far. */
void syn_queue_drain(void);
/* Has the sender's connect() end as the host's did. With no answer, the sender tries again. */
void syn_queue_answer(uint32_t packet, enum connect_outcome outcome);
