#include "egress/broker/tls/opening.h"

#include <gnutls/x509.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "egress/broker/tls/leaf.h"
#include "egress/net/client_hello.h"
#include "egress/supervisor/verdicts.h"

#define HTTP1 "http/1.1"
#define HTTP2 "h2"

static void refuse(struct opening *opening, const struct link *link, enum policy_verdict verdict)
{
    verdicts_note(&link->target->endpoint, verdict);
    opening->phase = OPENING_REFUSED;
}

static void greet_server(struct opening *opening, const struct link *link)
{
    const char *host = link->target->endpoint.host;
    const char *protocols[3] = {0};
    size_t count = 0;
    if (opening->offers_http2)
        protocols[count++] = HTTP2;
    if (opening->offers_http1)
        protocols[count] = HTTP1;
    opening->roots = roots_hold(link->target->rules->broker.roots);
    tls_end_start(&opening->server, GNUTLS_CLIENT, opening->roots->credentials, protocols);
    gnutls_server_name_set(opening->server.session, GNUTLS_NAME_DNS, host, strlen(host));
    opening->demands[0] =
        (gnutls_typed_vdata_st){.type = GNUTLS_DT_DNS_HOSTNAME, .data = (unsigned char *)host};
    opening->demands[1] = (gnutls_typed_vdata_st){
        .type = GNUTLS_DT_KEY_PURPOSE_OID, .data = (unsigned char *)GNUTLS_KP_TLS_WWW_SERVER};
    gnutls_session_set_verify_cert2(opening->server.session, opening->demands,
                                    COUNT_OF(opening->demands), 0);
    opening->phase = OPENING_SERVER;
}

static void read_hello(struct opening *opening, const struct link *link)
{
    const struct buffer *input = &opening->guest.from;
    const bool one_has_closed = opening->guest_closed || opening->server_closed;
    if (input->length ? input->data[0] != CLIENT_HELLO_FIRST_BYTE : one_has_closed) {
        opening->phase = OPENING_PLAIN;
        opening->protocol = &link_http1;
        return;
    }
    struct client_hello hello;
    const enum client_hello_result result = client_hello_read(input, &hello);
    if (result == CLIENT_HELLO_PARTIAL && !opening->guest_closed)
        return;
    const bool names_it =
        result == CLIENT_HELLO_NAMED && text_equal(hello.name, link->target->endpoint.host);
    if (!names_it && result != CLIENT_HELLO_NAMELESS) {
        refuse(opening, link, VERDICT_BAD_REQUEST);
        return;
    }
    opening->offers_http1 = hello.offers_http1;
    opening->offers_http2 = hello.offers_http2;
    greet_server(opening, link);
}

static char *explain_failure(const struct tls_end *server, const char *host)
{
    if (server->state != TLS_FAILED)
        return text_format("%s closed the connection during the TLS handshake", host);
    if (server->failure != GNUTLS_E_CERTIFICATE_VERIFICATION_ERROR)
        return text_format("the TLS handshake with %s failed: %s", host,
                           gnutls_strerror(server->failure));
    gnutls_datum_t cause = {0};
    gnutls_certificate_verification_status_print(
        gnutls_session_get_verify_cert_status(server->session), GNUTLS_CRT_X509, &cause, 0);
    char *text = text_format("the certificate of %s cannot be verified, so nothing was sent. %s",
                             host, cause.data ? (const char *)cause.data : "");
    gnutls_free(cause.data);
    return text_trim(text);
}

static void greet_guest(struct opening *opening, const struct link *link, bool in_http2)
{
    opening->leaf = leaf_issue(&link->target->rules->broker, link->target->endpoint.host);
    if (!opening->leaf) {
        refuse(opening, link, VERDICT_NO_AUTHORITY);
        return;
    }
    const char *const protocols[] = {in_http2 ? HTTP2 : HTTP1, NULL};
    tls_end_start(&opening->guest, GNUTLS_SERVER, opening->leaf, protocols);
    opening->protocol = in_http2 ? &link_http2 : &link_http1;
    opening->phase = OPENING_GUEST;
}

static void await_server(struct opening *opening, struct link *link)
{
    struct tls_end *server = &opening->server;
    tls_end_receive(server, &link->server.input, 0);
    if (server->state == TLS_OPEN) {
        link->is_verified = true;
        greet_guest(opening, link, tls_end_has_chosen(server, HTTP2));
    } else if (server->state == TLS_FAILED || opening->server_closed) {
        opening->failure = explain_failure(server, link->target->endpoint.host);
        link->failure = opening->failure;
        verdicts_note(&link->target->endpoint, VERDICT_UNVERIFIED);
        greet_guest(opening, link, opening->offers_http2 && !opening->offers_http1);
    } else if (opening->guest_closed) {
        opening->phase = OPENING_REFUSED;
    }
}

static void await_guest(struct opening *opening, struct link *link)
{
    tls_end_receive(&opening->guest, &link->guest.input, 0);
    if (opening->guest.state == TLS_OPEN)
        opening->phase = OPENING_DONE;
    else if (opening->guest.state == TLS_FAILED || opening->guest_closed)
        refuse(opening, link, VERDICT_AUTHORITY_REJECTED);
}

/* Many peers close the connection without saying so in TLS. HTTP's own lengths show a cut. */
static void decrypt(struct tls_end *end, bool closed, struct link_peer *peer)
{
    tls_end_receive(end, &peer->input, LINK_ENOUGH);
    peer->ended = end->state != TLS_OPEN || (closed && peer->input.length < LINK_ENOUGH);
}

static void move_all(struct buffer *from, struct buffer *to)
{
    buffer_add(to, from->data, from->length);
    buffer_drop(from, from->length);
}

static void take_plain(struct tls_end *end, bool closed, struct link_peer *peer)
{
    if (peer->input.length < LINK_ENOUGH)
        move_all(&end->from, &peer->input);
    peer->ended = closed && !end->from.length;
}

void opening_receive(struct opening *opening, struct link *link)
{
    if (opening->phase == OPENING_HELLO)
        read_hello(opening, link);
    if (opening->phase == OPENING_SERVER)
        await_server(opening, link);
    if (opening->phase == OPENING_GUEST)
        await_guest(opening, link);
    if (opening->phase == OPENING_DONE) {
        decrypt(&opening->guest, opening->guest_closed, &link->guest);
        if (!link->failure)
            decrypt(&opening->server, opening->server_closed, &link->server);
        link->server_broke |= opening->server.state == TLS_FAILED;
    } else if (opening->phase == OPENING_PLAIN) {
        take_plain(&opening->guest, opening->guest_closed, &link->guest);
        take_plain(&opening->server, opening->server_closed, &link->server);
    }
}

void opening_send(struct opening *opening, struct link *link)
{
    if (opening->phase == OPENING_PLAIN) {
        move_all(&link->guest.output, &opening->guest.to);
        move_all(&link->server.output, &opening->server.to);
    } else if (opening->phase == OPENING_DONE) {
        tls_end_send(&opening->guest, &link->guest.output);
        tls_end_send(&opening->server, &link->server.output);
    }
}

void opening_free(struct opening *opening)
{
    tls_end_free(&opening->guest);
    tls_end_free(&opening->server);
    roots_release(opening->roots);
    if (opening->leaf)
        gnutls_certificate_free_credentials(opening->leaf);
    free(opening->failure);
}
