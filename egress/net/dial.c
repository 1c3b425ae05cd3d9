/* Each address gets a short head start on the next, so that a dead IPv6 route costs little. */
#include "egress/net/dial.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/loop/loop.h"
#include "common/loop/socket_wait.h"
#include "common/memory.h"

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
    enum connect_outcome failure; /* the most telling so far */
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

static void conclude(struct dial *dial, const struct dial_result *result)
{
    dial_done *done = dial->done;
    void *context = dial->context;
    dial_cancel(dial);
    done(context, result);
}

static void note_failure(struct dial *dial, enum connect_outcome outcome)
{
    dial->failure = MIN(dial->failure, outcome);
}

static void give_up(struct dial *dial)
{
    struct dial_result result = {.outcome = dial->failure, .fd = -1};
    if (dial->failure == CONNECT_BUSY)
        result.verdict = VERDICT_CONNECTION_LIMIT;
    conclude(dial, &result);
}

static void on_deadline(void *context)
{
    note_failure(context, CONNECT_NO_ANSWER);
    give_up(context);
}

static void on_attempt(void *context, int fd, int events)
{
    struct attempt *attempt = context;
    struct dial *dial = attempt->dial;
    const enum connect_outcome outcome =
        events == UV_WRITABLE ? CONNECT_DONE : connect_outcome_of_socket(fd);
    if (outcome == CONNECT_DONE) {
        conclude(dial, &(struct dial_result){.outcome = CONNECT_DONE,
                                             .fd = memory_take_fd(&attempt->fd),
                                             .chosen = (size_t)(attempt - dial->attempts)});
        return;
    }
    note_failure(dial, outcome);
    end_attempt(attempt);
    dial->open--;
    if (outcome == CONNECT_RESET)
        give_up(dial);
    else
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
        if (attempt->fd < 0) {
            note_failure(dial, connect_outcome_of_error(errno));
            continue;
        }
        attempt->wait = socket_wait_new(attempt->fd, on_attempt, attempt);
        socket_wait_for(attempt->wait, UV_WRITABLE);
        dial->open++;
        timer_set(dial->next, HEAD_START_MS);
        return;
    }
    if (dial->open == 0)
        give_up(dial);
}

struct dial *dial_start(const struct resolver_addresses *addresses, const struct endpoint *endpoint,
                        uint64_t timeout_ms, dial_done *done, void *context)
{
    struct dial *dial = memory_new(sizeof(*dial));
    *dial = (struct dial){
        .addresses = addresses,
        .endpoint = endpoint,
        .failure = addresses->count ? CONNECT_NO_NETWORK : CONNECT_NO_ROUTE,
        .next = timer_new(start_next, dial),
        .deadline = timer_new(on_deadline, dial),
        .done = done,
        .context = context,
    };
    timer_set(dial->next, 0);
    timer_set(dial->deadline, timeout_ms);
    return dial;
}
