/*
 * Opens one connection's TLS: it is a client to the server, and the server to the guest.
 *
 * The server's handshake comes first, and offers the versions of HTTP that the guest has offered.
 * The guest is then given the one that the server chose, so both sides speak the same. If the
 * server cannot be verified, the guest's handshake is finished all the same, so that it can be told
 * why. A connection that does not begin with TLS passes through here as it is, and is never
 * verified.
 */
#pragma once

#include "egress/broker/link.h"
#include "egress/broker/tls/roots.h"
#include "egress/broker/tls/tls_end.h"

enum opening_phase {
    OPENING_HELLO,
    OPENING_SERVER,
    OPENING_GUEST,
    OPENING_DONE,
    OPENING_PLAIN,
    OPENING_REFUSED,
};

/*
 * A zeroed struct is ready. It must not move. The owner fills `from` and empties `to` of each end.
 */
struct opening {
    enum opening_phase phase;
    struct tls_end guest, server;
    bool guest_closed, server_closed;     /* the owner sets these: nothing more comes into `from` */
    const struct link_protocol *protocol; /* NULL until it is known */

    bool offers_http1, offers_http2;
    gnutls_typed_vdata_st demands[2];
    struct roots *roots;
    gnutls_certificate_credentials_t leaf;
    char *failure;
};

/* Turns the peers' bytes into the link's inputs. */
void opening_receive(struct opening *opening, struct link *link);
/* Turns the link's outputs into bytes for the peers. */
void opening_send(struct opening *opening, struct link *link);
void opening_free(struct opening *opening);
