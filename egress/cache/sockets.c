#include "egress/cache/sockets.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/net/connect_outcome.h"
#include "common/os/system.h"
#include "egress/cache/messages.h"
#include "egress/supervisor/protocol.h"

enum {
    /* After a failure podman waits again, for a connection of its own. */
    CONNECT_MS = 15000
};

/* Sends one end of a new pair with the message, and gives the other. */
static int send_with_socket(struct cache_message *message)
{
    int ends[2] = {-1, -1};
    const bool has_pair = system_socket_pair(ends) == 0;
    AUTO_CLOSE int near = ends[0];
    AUTO_CLOSE int far = ends[1];
    struct iovec part = {message, sizeof(*message)};
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {.bytes = {0}};
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    control.header.cmsg_len = CMSG_LEN(sizeof(int));
    memcpy(CMSG_DATA(&control.header), &far, sizeof(far));
    const struct msghdr sent = {.msg_iov = &part,
                                .msg_iovlen = 1,
                                .msg_control = has_pair ? &control : NULL,
                                .msg_controllen = has_pair ? sizeof(control) : 0};
    /* The other process counts on one answer for each request, and notices this one's end. */
    if (sendmsg(EGRESS_MESSAGES_FD, &sent, MSG_NOSIGNAL) != sizeof(*message))
        _exit(1);
    return memory_take_fd(&near);
}

int cache_sockets_accept(void)
{
    return send_with_socket(&(struct cache_message){.type = CACHE_SERVING});
}

int cache_sockets_connect(const struct endpoint *endpoint)
{
    struct cache_message message = cache_message_about(CACHE_CONNECT, endpoint);
    AUTO_CLOSE int fd = send_with_socket(&message);
    struct pollfd wait = {.fd = fd, .events = POLLIN};
    uint8_t outcome;
    if (fd < 0 || poll(&wait, 1, CONNECT_MS) != 1 || read(fd, &outcome, 1) != 1)
        return -1;
    return outcome == CONNECT_DONE ? memory_take_fd(&fd) : -1;
}
