/* Each address gets a short head start on the next, so that a dead IPv6 route costs little. */
#include "egress/net/dial.h"

#include <stdlib.h>

#include "common/loop/loop.h"
#include "common/memory.h"
#include "common/loop/socket_wait.h"

enum {
    HEAD_START_MS = 250
};

struct attempt {
    struct dial *dial;
    int fd;
    struct socket_wait *wait;
};

struct dial {
    const struct resolver_addresses *addresses;
    const struct endpoint *endpoint;
    struct attempt attempts[RESOLVER_ADDRESS_LIMIT];
    size_t started, open;
    struct timer *next, *deadline;
    dial_done *done;
    void *context;
};

static void end_attempt(struct attempt *attempt)
{
    socket_wait_free(attempt->wait);
    attempt->wait = NULL;
    memory_close_at(&attempt->fd);
}

void dial_cancel(struct dial *dial)
{
    if (!dial)
        return;
    for (size_t i = 0; i < dial->started; i++)
        end_attempt(&dial->attempts[i]);
    timer_free(dial->next);
    timer_free(dial->deadline);
    free(dial);
}

static void conclude(struct dial *dial, int fd, size_t chosen)
{
    dial_done *done = dial->done;
    void *context = dial->context;
    dial_cancel(dial);
    done(context, fd, chosen);
}

static void on_deadline(void *context)
{
    conclude(context, -1, 0);
}

static void on_attempt(void *context, int fd, int events)
{
    struct attempt *attempt = context;
    struct dial *dial = attempt->dial;
    (void)fd;
    if (events == UV_WRITABLE) {
        conclude(dial, memory_take_fd(&attempt->fd), (size_t)(attempt - dial->attempts));
        return;
    }
    end_attempt(attempt);
    dial->open--;
    timer_set(dial->next, 0);
}

static void start_next(void *context)
{
    struct dial *dial = context;
    while (dial->started < dial->addresses->count) {
        const struct address *address = &dial->addresses->items[dial->started].address;
        struct attempt *attempt = &dial->attempts[dial->started++];
        attempt->dial = dial;
        attempt->fd = address_connect(address, dial->endpoint->port, dial->endpoint->transport);
        if (attempt->fd < 0)
            continue;
        attempt->wait = socket_wait_new(attempt->fd, on_attempt, attempt);
        socket_wait_for(attempt->wait, UV_WRITABLE);
        dial->open++;
        timer_set(dial->next, HEAD_START_MS);
        return;
    }
    if (dial->open == 0)
        conclude(dial, -1, 0);
}

struct dial *dial_start(const struct resolver_addresses *addresses, const struct endpoint *endpoint,
                        dial_done *done, void *context)
{
    struct dial *dial = memory_new(sizeof(*dial));
    *dial = (struct dial){
        .addresses = addresses,
        .endpoint = endpoint,
        .next = timer_new(start_next, dial),
        .deadline = timer_new(on_deadline, dial),
        .done = done,
        .context = context,
    };
    timer_set(dial->next, 0);
    timer_set(dial->deadline, DIAL_TIMEOUT_MS);
    return dial;
}
