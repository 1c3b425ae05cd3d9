#include "daemon/forward/forward.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "daemon/forward/host_port.h"

static const struct forward *by_host_port[TRANSPORT_UDP + 1][UINT16_MAX + 1];
static uint32_t openings[TRANSPORT_UDP + 1][UINT16_MAX + 1];

uint32_t forward_count_openings(enum transport transport, uint16_t host_port)
{
    return openings[transport][host_port];
}

const struct forward *forward_on_host(enum transport transport, uint16_t host_port)
{
    return by_host_port[transport][host_port];
}

struct forward *forward_new(enum transport transport, uint16_t guest_port, void *owner)
{
    struct forward *forward = memory_new(sizeof(*forward));
    forward->guest.transport = transport;
    forward->guest.port = guest_port;
    forward->owner = owner;
    return forward;
}

void forward_point(struct forward *forward, const struct address *guest_address)
{
    if (*forward->guest.host && address_equal(&forward->guest_address, guest_address))
        return;
    forward->guest_address = *guest_address;
    text_store(forward->guest.host, sizeof(forward->guest.host), address_text(guest_address).text);
}

void forward_close(struct forward *forward)
{
    if (forward_on_host(forward->guest.transport, forward->host_port) == forward)
        by_host_port[forward->guest.transport][forward->host_port] = NULL;
    for (size_t i = 0; i < COUNT_OF(forward->sockets); i++) {
        port_listener_free(forward->sockets[i].listener);
        forward->sockets[i].listener = NULL;
    }
}

/* What listens on the guest's loopback stays on the host's, whatever `ports.bind` says. */
static const char *first_host(const struct forward *forward, const struct plan_ports *ports)
{
    return address_is_any(&forward->guest_address) ? ports->bind : "127.0.0.1";
}

/* The same address in the other family, or else the loopback, so that `localhost` always works. */
static const char *second_host(const char *first)
{
    if (text_equal(first, "127.0.0.1"))
        return "::1";
    if (text_equal(first, "0.0.0.0"))
        return "::";
    if (text_equal(first, "::"))
        return "0.0.0.0";
    return "127.0.0.1";
}

/* Gives 0, or the errno. */
static int open_socket(struct forward *forward, struct forward_socket *socket, const char *host,
                       struct port_listener_route *route)
{
    text_store(socket->host.text, sizeof(socket->host.text), host);
    socket->listener = port_listener_open(host, forward->host_port, &forward->guest, route);
    return socket->listener ? 0 : errno;
}

/* A workspace publishes the same ports as its project, and must not take them. */
static uint16_t choose_port(const struct endpoint *guest, const struct plan *plan)
{
    if (project_is_workspace(&plan->project))
        return host_port_of_workspace(plan->project.id, guest->port, guest->transport);
    const uint16_t remapped = plan_remapped_port(&plan->ports, guest->port);
    return remapped ? remapped : guest->port;
}

void forward_open(struct forward *forward, const struct plan *plan,
                  struct port_listener_route *route)
{
    forward_close(forward);
    forward->wanted_port = choose_port(&forward->guest, plan);
    forward->host_port = host_port_permitted(forward->wanted_port);
    if (!forward->wanted_port && project_is_workspace(&plan->project)) {
        forward->problem = EADDRNOTAVAIL;
        return;
    }
    if (host_port_is_guarded(forward->host_port, forward->guest.transport)) {
        forward->problem = EADDRINUSE;
        return;
    }

    const char *host = first_host(forward, &plan->ports);
    forward->problem = open_socket(forward, &forward->sockets[0], host, route);
    if (forward->problem)
        return;
    openings[forward->guest.transport][forward->host_port]++;
    /* A host without IPv6 has no second address, and that is fine. */
    if (open_socket(forward, &forward->sockets[1], second_host(host), route) == EADDRINUSE) {
        forward->problem = EADDRINUSE;
        forward_close(forward);
        return;
    }
    by_host_port[forward->guest.transport][forward->host_port] = forward;
}

bool forward_is_misplaced(const struct forward *forward, const struct plan_ports *ports)
{
    return !text_equal(forward->sockets[0].host.text, first_host(forward, ports));
}

bool forward_is_exposed(const struct forward *forward, const struct plan_ports *ports)
{
    return forward->sockets[0].listener && !address_is_any(&forward->guest_address) &&
           forward_is_misplaced(forward, ports);
}

static bool is_waiting(const struct forward *forward)
{
    for (size_t i = 0; i < COUNT_OF(forward->sockets); i++)
        if (port_listener_is_waiting(forward->sockets[i].listener))
            return true;
    return false;
}

struct port_status forward_describe(const struct forward *forward)
{
    struct port_status status = {
        .transport = forward->guest.transport,
        .guest_port = forward->guest.port,
        .host_port = forward->problem ? 0 : forward->host_port,
    };
    for (size_t i = 0; i < COUNT_OF(forward->sockets); i++)
        if (forward->sockets[i].listener)
            status.host_addresses[status.host_address_count++] = forward->sockets[i].host;
    if (forward->problem)
        snprintf(status.note, sizeof(status.note), "host port %u: %s", forward->host_port,
                 strerror(forward->problem));
    else if (is_waiting(forward))
        snprintf(status.note, sizeof(status.note), "connections wait; the limit of %d is reached",
                 PORT_LISTENER_STREAM_LIMIT);
    else if (forward->host_port != forward->wanted_port)
        snprintf(status.note, sizeof(status.note), "this user may not open port %u",
                 forward->wanted_port);
    return status;
}

void forward_free(struct forward *forward)
{
    forward_close(forward);
    free(forward);
}
