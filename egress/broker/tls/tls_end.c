#include "egress/broker/tls/tls_end.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    RECORD_SIZE = 16 * 1024,
    PROTOCOL_LIMIT = 2,
};

static ssize_t pull(gnutls_transport_ptr_t context, void *into, size_t room)
{
    struct tls_end *end = context;
    const size_t length = MIN(room, end->from.length);
    if (!length) {
        gnutls_transport_set_errno(end->session, EAGAIN);
        return -1;
    }
    memcpy(into, end->from.data, length);
    buffer_drop(&end->from, length);
    return (ssize_t)length;
}

static int has_bytes(gnutls_transport_ptr_t context, unsigned milliseconds)
{
    (void)milliseconds;
    const struct tls_end *end = context;
    return end->from.length > 0;
}

static ssize_t push(gnutls_transport_ptr_t context, const void *data, size_t length)
{
    struct tls_end *end = context;
    buffer_add(&end->to, data, length);
    return (ssize_t)length;
}

static void offer(const struct tls_end *end, const char *const *protocols)
{
    gnutls_datum_t names[PROTOCOL_LIMIT];
    unsigned count = 0;
    for (; count < COUNT_OF(names) && protocols[count]; count++)
        names[count] =
            (gnutls_datum_t){(unsigned char *)protocols[count], (unsigned)strlen(protocols[count])};
    if (count)
        gnutls_alpn_set_protocols(end->session, names, count, 0);
}

void tls_end_start(struct tls_end *end, unsigned role, gnutls_certificate_credentials_t credentials,
                   const char *const *protocols)
{
    if (gnutls_init(&end->session, role | GNUTLS_NONBLOCK | GNUTLS_NO_TICKETS) < 0)
        abort();
    end->failure =
        gnutls_set_default_priority_append(end->session, "-VERS-TLS1.0:-VERS-TLS1.1", NULL, 0);
    if (end->failure < 0)
        end->state = TLS_FAILED;
    gnutls_credentials_set(end->session, GNUTLS_CRD_CERTIFICATE, credentials);
    gnutls_handshake_set_timeout(end->session, 0);
    gnutls_transport_set_ptr(end->session, end);
    gnutls_transport_set_pull_function(end->session, pull);
    gnutls_transport_set_pull_timeout_function(end->session, has_bytes);
    gnutls_transport_set_push_function(end->session, push);
    offer(end, protocols);
}

/* Gives whether to try again at once. GnuTLS also says "again" after a message of its own. */
static bool note_failure(struct tls_end *end, int code)
{
    if (code == GNUTLS_E_AGAIN || code == GNUTLS_E_WARNING_ALERT_RECEIVED)
        return end->from.length > 0;
    end->state = TLS_FAILED;
    end->failure = code;
    gnutls_alert_send_appropriate(end->session, code);
    return false;
}

void tls_end_receive(struct tls_end *end, struct buffer *plain, size_t enough)
{
    while (end->state == TLS_HANDSHAKING) {
        const int result = gnutls_handshake(end->session);
        if (result == 0)
            end->state = TLS_OPEN;
        else if (!note_failure(end, result))
            return;
    }
    while (end->state == TLS_OPEN && plain->length < enough) {
        static char record[RECORD_SIZE];
        const ssize_t length = gnutls_record_recv(end->session, record, sizeof(record));
        if (length > 0)
            buffer_add(plain, record, (size_t)length);
        else if (length == 0)
            end->state = TLS_ENDED;
        else if (!note_failure(end, (int)length))
            return;
    }
}

void tls_end_send(struct tls_end *end, struct buffer *plain)
{
    while (plain->length && end->state != TLS_HANDSHAKING) {
        const ssize_t sent = gnutls_record_send(end->session, plain->data, plain->length);
        buffer_drop(plain, sent > 0 ? (size_t)sent : plain->length);
    }
}

void tls_end_finish(struct tls_end *end)
{
    if (end->state == TLS_OPEN || end->state == TLS_ENDED)
        gnutls_bye(end->session, GNUTLS_SHUT_WR);
}

bool tls_end_has_chosen(const struct tls_end *end, const char *protocol)
{
    gnutls_datum_t chosen;
    return gnutls_alpn_get_selected_protocol(end->session, &chosen) == 0 &&
           chosen.size == strlen(protocol) && memcmp(chosen.data, protocol, chosen.size) == 0;
}

void tls_end_free(struct tls_end *end)
{
    if (end->session)
        gnutls_deinit(end->session);
    buffer_free(&end->from);
    buffer_free(&end->to);
}
