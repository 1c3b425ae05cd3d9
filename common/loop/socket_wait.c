#include "common/loop/socket_wait.h"

#include <stdlib.h>

#include "common/loop/loop.h"
#include "common/memory.h"

struct socket_wait {
    uv_poll_t poll;
    int fd;
    socket_wait_ready *ready;
    void *context;
};

struct socket_wait *socket_wait_new(int fd, socket_wait_ready *ready, void *context)
{
    struct socket_wait *wait = memory_new(sizeof(*wait));
    *wait = (struct socket_wait){.poll.data = wait, .fd = fd, .ready = ready, .context = context};
    if (uv_poll_init(loop_get(), &wait->poll, fd) < 0)
        abort();
    return wait;
}

static void on_events(uv_poll_t *poll, int status, int events)
{
    const struct socket_wait *wait = poll->data;
    wait->ready(wait->context, wait->fd, status < 0 ? -1 : events);
}

void socket_wait_for(struct socket_wait *wait, int events)
{
    uv_poll_start(&wait->poll, events, on_events);
}

static void on_closed(uv_handle_t *handle)
{
    free(handle->data);
}

void socket_wait_free(struct socket_wait *wait)
{
    if (wait)
        uv_close((uv_handle_t *)&wait->poll, on_closed);
}
