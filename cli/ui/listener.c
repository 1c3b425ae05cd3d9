#include "cli/ui/listener.h"

#include <arpa/inet.h>
#include <sys/socket.h>

#include "cli/yardd.h"
#include "common/os/system.h"

int listener_open(uint16_t *port, struct error *error)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof(address);
    AUTO_CLOSE int fd = system_socket(AF_INET, SOCK_STREAM);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, length) < 0)
        return error_errno(error, "cannot take a port of 127.0.0.1");
    if (getsockname(fd, (struct sockaddr *)&address, &length) < 0)
        return error_errno(error, "cannot learn the page's port");
    *port = ntohs(address.sin_port);

    json_auto_t *guarded = yardd_call("guard-port", json_pack("{si}", "port", *port), error);
    if (!guarded)
        return error_wrap(error, "cannot keep the VMs from the page");
    if (listen(fd, SOMAXCONN) < 0)
        return error_errno(error, "cannot listen on port %u", *port);
    return memory_take_fd(&fd);
}
