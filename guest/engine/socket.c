#include "guest/engine/socket.h"

#include <fcntl.h>
#include <stdlib.h>

#include "common/loop/listener.h"
#include "common/os/io.h"
#include "common/protocol/channel.h"

enum {
    PASSED_FD = 3
};

static struct engine_sockets sockets = {.podman = GUEST_ENGINE_SOCKET,
                                        .builder = GUEST_BUILDER_SOCKET};

void engine_socket_serve(struct stream *client)
{
    connection_serve(client, &sockets);
}

static void on_accepted(void *context, int fd)
{
    (void)context;
    engine_socket_serve(stream_from_fd(fd));
}

void engine_socket_start(engine_pull_connector *connect_for_pull)
{
    sockets.connect_for_pull = connect_for_pull;
    if (!getenv("LISTEN_FDS"))
        return;
    fcntl(PASSED_FD, F_SETFD, FD_CLOEXEC);
    io_set_blocking(PASSED_FD, false);
    listener_new(PASSED_FD, on_accepted, NULL);
}
