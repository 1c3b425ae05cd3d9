/*
 * Joins a guest's stream of datagrams to a connected UDP socket.
 *
 * Unlike a TCP connection, such a socket reaches whoever has the port when a datagram is sent, and
 * yardd can forward a port of the host into a VM at any moment. So datagrams for the host wait
 * until yardd has said, after they arrived, that the port does not lead into a VM.
 */
#pragma once

#include "common/loop/flow.h"
#include "common/net/endpoint.h"

struct udp_relay;

/*
 * Owns `stream` and `fd`, and borrows `endpoint`. The handler may veto each datagram. When it hears
 * that the relay has closed, it frees the relay.
 */
struct udp_relay *udp_relay_start(struct stream *stream, int fd, const struct endpoint *endpoint,
                                  bool to_host, const struct flow_handler *handler, void *context);
/* Accepts NULL. */
void udp_relay_free(struct udp_relay *relay);
