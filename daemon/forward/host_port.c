#include "daemon/forward/host_port.h"

#include <errno.h>
#include <stdlib.h>

#include "common/memory.h"

enum {
    LOW_PORT_SHIFT = 18000,
    FIRST_WORKSPACE_PORT = 12000,
    WORKSPACE_PORTS = 6000,
    WORKSPACE_TRIES = 64,
};

static struct port_list guarded;

/* Gives 0, or the errno. */
static int try_listen(const char *host, uint16_t port, enum transport transport)
{
    struct address address;
    address_parse(host, &address);
    AUTO_CLOSE int fd = address_listen(&address, port, transport);
    return fd < 0 ? errno : 0;
}

uint16_t host_port_permitted(uint16_t port)
{
    if (port >= HOST_PORT_FIRST_UNPRIVILEGED)
        return port;
    const bool forbidden = try_listen("127.0.0.1", port, TRANSPORT_TCP) == EACCES;
    return forbidden ? (uint16_t)(port + LOW_PORT_SHIFT) : port;
}

void host_port_guard(const struct port_list *ports)
{
    port_list_free(&guarded);
    port_list_add_all(&guarded, ports);
}

bool host_port_is_guarded(uint16_t port, enum transport transport)
{
    return transport == TRANSPORT_TCP && port_list_has(&guarded, port);
}

static bool is_free_for(uint16_t port, enum transport transport)
{
    if (host_port_is_guarded(port, transport) || try_listen("0.0.0.0", port, transport) != 0)
        return false;
    /* Any other failure means that the host has no IPv6. */
    return try_listen("::", port, transport) != EADDRINUSE;
}

uint16_t host_port_of_workspace(const char *id, uint16_t guest_port, enum transport transport)
{
    /* A prime step keeps the searches of neighbouring guest ports apart. */
    static const unsigned step = 1009;
    const uint64_t first = strtoull(id, NULL, 16) + guest_port;
    for (uint64_t tried = 0; tried < WORKSPACE_TRIES; tried++) {
        const uint64_t offset = (first + tried * step) % WORKSPACE_PORTS;
        const uint16_t port = (uint16_t)(FIRST_WORKSPACE_PORT + offset);
        if (is_free_for(port, transport))
            return port;
    }
    return 0;
}

bool host_port_is_free(uint16_t port)
{
    return is_free_for(port, TRANSPORT_TCP) && is_free_for(port, TRANSPORT_UDP);
}
