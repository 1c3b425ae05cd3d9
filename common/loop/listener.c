#include "common/loop/listener.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "common/log.h"
#include "common/loop/loop.h"
#include "common/os/system.h"

struct listener {
    struct watch *watch;
    struct timer *retry;
    void (*accepted)(void *context, int fd);
    void *context;
};

static void on_retry(void *context)
{
    const struct listener *listener = context;
    watch_resume(listener->watch);
}

static void on_connection(void *context)
{
    const struct listener *listener = context;
    const int fd = system_accept(watch_fd(listener->watch));
    if (fd >= 0) {
        listener->accepted(listener->context, fd);
    } else if (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == ENOBUFS) {
        /* The client waits in the backlog until there is room. */
        log_line("cannot accept a connection yet: %s", strerror(errno));
        watch_pause(listener->watch);
        timer_set(listener->retry, 500);
    }
}

struct listener *listener_new(int fd, void (*accepted)(void *context, int fd), void *context)
{
    struct listener *listener = memory_new(sizeof(*listener));
    *listener = (struct listener){
        .watch = watch_new(fd, on_connection, listener),
        .retry = timer_new(on_retry, listener),
        .accepted = accepted,
        .context = context,
    };
    return listener;
}

void listener_pause(struct listener *listener)
{
    watch_pause(listener->watch);
}

void listener_resume(struct listener *listener)
{
    watch_resume(listener->watch);
}

void listener_free(struct listener *listener)
{
    if (!listener)
        return;
    watch_free(listener->watch);
    timer_free(listener->retry);
    free(listener);
}
