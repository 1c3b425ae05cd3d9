#include "guest/builder/client/ssh_forward.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/os/io.h"
#include "common/protocol/build_session.h"
#include "guest/builder/client/session.h"
#include "guest/builder/wire/event.h"
#include "guest/builder/wire/threads.h"
#include "guest/builder/wire/tunnel.h"

struct listener {
    struct grpc_connection *session;
    struct text_list headers;
    int fd, stop;
};

struct forward {
    struct grpc_call *call;
    int fd;
};

bool ssh_forward_is_offered(struct grpc_connection *session, const char *id)
{
    AUTO_BUFFER struct buffer reply = {0};
    struct error ignored;
    return session_ask(session, BUILD_SESSION_CHECK_AGENT, id, &reply, &ignored) > 0;
}

static void free_forward(struct forward *forward)
{
    grpc_close_at(&forward->call);
    close(forward->fd);
    free(forward);
}

static void run_forward(void *context)
{
    struct forward *forward = context;
    tunnel_run(forward->call, forward->fd);
    free_forward(forward);
}

static void free_listener(struct listener *listener)
{
    grpc_connection_release(listener->session);
    text_list_free(&listener->headers);
    memory_close_at(&listener->fd);
    memory_close_at(&listener->stop);
    free(listener);
}

static void run_listener(void *context)
{
    struct listener *listener = context;
    while (!event_wait(listener->stop, listener->fd, TASK_FOREVER)) {
        const int fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC);
        if (fd < 0)
            break;
        struct forward *forward = memory_new(sizeof(*forward));
        forward->fd = fd;
        forward->call =
            grpc_open(listener->session, BUILD_SESSION_FORWARD_AGENT, &listener->headers);
        if (!threads_start(run_forward, forward))
            free_forward(forward);
    }
    free_listener(listener);
}

int ssh_forward_start(struct grpc_connection *session, const char *id, const char *path, int stop,
                      struct error *error)
{
    struct listener *listener = memory_new(sizeof(*listener));
    *listener = (struct listener){.session = grpc_connection_hold(session),
                                  .stop = fcntl(stop, F_DUPFD_CLOEXEC, 0),
                                  .fd = io_listen(path, 0600)};
    text_list_add(&listener->headers, "buildkit.ssh.id");
    text_list_add(&listener->headers, id);
    if (listener->fd >= 0 && listener->stop >= 0 && threads_start(run_listener, listener))
        return 0;
    error_record_errno(error, "cannot offer the SSH agent %s", id);
    free_listener(listener);
    return -1;
}
