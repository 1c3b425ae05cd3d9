#include "cli/ui/listener.h"

#include <arpa/inet.h>
#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/yardd.h"
#include "common/os/system.h"

enum {
    ATTEMPTS = 20
};

/* A browser tries ::1 first, where another user could otherwise listen, and be given the token. */
static bool hold_on_ipv6(in_port_t port)
{
    const struct sockaddr_in6 address = {
        .sin6_family = AF_INET6, .sin6_port = port, .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    const int fd = system_socket(AF_INET6, SOCK_STREAM);
    if (fd < 0 || bind(fd, (const struct sockaddr *)&address, sizeof(address)) == 0)
        return true;
    const bool lacks_ipv6 = errno == EADDRNOTAVAIL;
    close(fd);
    return lacks_ipv6;
}

static int bind_free_port(uint16_t *port, struct error *error)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        socklen_t length = sizeof(address);
        AUTO_CLOSE int fd = system_socket(AF_INET, SOCK_STREAM);
        if (fd < 0 || bind(fd, (struct sockaddr *)&address, length) < 0)
            return error_errno(error, "cannot take a port of 127.0.0.1");
        if (getsockname(fd, (struct sockaddr *)&address, &length) < 0)
            return error_errno(error, "cannot learn the page's port");
        *port = ntohs(address.sin_port);
        if (hold_on_ipv6(address.sin_port))
            return memory_take_fd(&fd);
    }
    return error_fail(error, "cannot find a port that is free on both 127.0.0.1 and ::1");
}

int listener_open(uint16_t *port, struct error *error)
{
    AUTO_CLOSE int fd = bind_free_port(port, error);
    if (fd < 0)
        return -1;
    json_auto_t *guarded = yardd_call("guard-port", json_pack("{si}", "port", *port), error);
    if (!guarded)
        return error_wrap(error, "cannot keep the VMs from the page");
    if (listen(fd, SOMAXCONN) < 0)
        return error_errno(error, "cannot listen on port %u", *port);
    return memory_take_fd(&fd);
}
