#include "guest/builder/wire/tunnel.h"

#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/os/io.h"

struct tunnel {
    struct grpc_call *call;
    int fd;
};

static void *pass_to_call(void *context)
{
    const struct tunnel *tunnel = context;
    struct error ignored;
    char block[32768];
    for (ssize_t count; (count = read(tunnel->fd, block, sizeof(block))) > 0;) {
        AUTO_BUFFER struct buffer message = {0};
        protobuf_put_bytes(&message, 1, block, (size_t)count);
        if (grpc_send(tunnel->call, &message, &ignored) < 0)
            break;
    }
    grpc_end_sending(tunnel->call);
    return NULL;
}

static void pass_to_socket(const struct tunnel *tunnel)
{
    AUTO_BUFFER struct buffer message = {0};
    struct error ignored;
    while (grpc_receive(tunnel->call, &message, &ignored) > 0) {
        const struct bytes data = protobuf_bytes(protobuf_view(&message), 1);
        if (io_write(tunnel->fd, data.data, data.length) < 0)
            return;
    }
}

void tunnel_run(struct grpc_call *call, int fd)
{
    struct tunnel tunnel = {call, fd};
    pthread_t other;
    const bool started = pthread_create(&other, NULL, pass_to_call, &tunnel) == 0;
    if (started)
        pass_to_socket(&tunnel);
    shutdown(fd, SHUT_RDWR);
    if (started)
        pthread_join(other, NULL);
}
