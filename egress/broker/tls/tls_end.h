/* One end of a TLS connection, on buffers in place of a socket. */
#pragma once

#include <gnutls/gnutls.h>
#include <stdbool.h>

#include "common/buffer.h"

enum tls_state {
    TLS_HANDSHAKING,
    TLS_OPEN,
    TLS_ENDED, /* the peer has said that it sends no more */
    TLS_FAILED,
};

/* It must not move once it is started. */
struct tls_end {
    gnutls_session_t session; /* NULL until then */
    enum tls_state state;
    int failure;            /* GnuTLS's code */
    struct buffer from, to; /* the peer's bytes, and those for the peer */
};

/* `role` is GNUTLS_CLIENT or GNUTLS_SERVER. It offers the `protocols`, which end with NULL. */
void tls_end_start(struct tls_end *end, unsigned role, gnutls_certificate_credentials_t credentials,
                   const char *const *protocols);
/* Goes on with the handshake, and then decrypts into `plain` until that holds `enough`. */
void tls_end_receive(struct tls_end *end, struct buffer *plain, size_t enough);
/* Empties `plain`. */
void tls_end_send(struct tls_end *end, struct buffer *plain);
/* Tells the peer that nothing follows. */
void tls_end_finish(struct tls_end *end);
bool tls_end_has_chosen(const struct tls_end *end, const char *protocol);
void tls_end_free(struct tls_end *end);
