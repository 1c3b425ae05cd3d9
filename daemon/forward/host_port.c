#include "daemon/forward/host_port.h"

#include <errno.h>

#include "common/memory.h"
#include "common/net/address.h"

enum {
    LOW_PORT_SHIFT = 18000
};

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

bool host_port_is_free(uint16_t port)
{
    for (enum transport transport = TRANSPORT_TCP; transport <= TRANSPORT_UDP; transport++) {
        if (try_listen("0.0.0.0", port, transport) != 0)
            return false;
        /* Any other failure means that the host has no IPv6. */
        if (try_listen("::", port, transport) == EADDRINUSE)
            return false;
    }
    return true;
}
