/*
 * What a filter is. To add one, define a `const struct filter_kind` in a new file in this folder,
 * and give it a row in table.c.
 *
 * A connection that the policy permits meets the filters in the table's order, first with its
 * target and then with each piece of its bytes. The server's bytes meet them in the reverse order.
 * A filter hands on what it likes with filter_send, in either direction and at any time. While the
 * far side does not read, the near side is not read either, so a filter need not think about that.
 */
#pragma once

#include "common/buffer.h"
#include "egress/filter_target.h"

enum filter_direction {
    FILTER_TO_SERVER,
    FILTER_TO_GUEST,
    FILTER_DIRECTIONS,
};

enum filter_result {
    FILTER_PASS,
    /*
     * Until filter_resume, the server is not dialled; or that direction is not read, and its end is
     * held back. What an earlier filter sends in the meantime still arrives.
     */
    FILTER_WAIT,
    FILTER_REFUSE, /* resets the connection on both sides */
};

struct filter;

/* Only `applies` is required. */
struct filter_kind {
    /* Whether it wants this connection. If not, nothing else is called. */
    bool (*applies)(const struct filter_target *target);
    /* Before the server is dialled. */
    enum filter_result (*open)(struct filter *filter);
    /* Takes bytes. Without a function for a direction, they go past the filter. */
    enum filter_result (*bytes[FILTER_DIRECTIONS])(struct filter *filter, const char *data,
                                                   size_t length);
    /*
     * For a filter that speaks to both peers itself, of which a connection has one at most. It is
     * called after each event: bytes, an end, or room for more. No end then passes by itself.
     */
    void (*advance)(struct filter *filter);
    /* Whether a UDP datagram from the guest may go on. If not, the flow ends. */
    bool (*permits_datagram)(struct filter *filter, const char *data, size_t length);
    /* Frees `state`, which may still be NULL. */
    void (*close)(struct filter *filter);
};

/* One filter on one connection. */
struct filter {
    const struct filter_target *target;
    void *state; /* the filter's own */

    /* The rest is the chain's. */
    const struct filter_kind *kind;
    struct filter_chain *chain;
    bool waiting[FILTER_DIRECTIONS];
};

/* Hands bytes to the next filter in that direction, or to the peer. Not before the first bytes. */
void filter_send(struct filter *filter, enum filter_direction direction, const void *data,
                 size_t length);
/* Ends the filter's waits, with FILTER_PASS or FILTER_REFUSE. The chain acts on it from the loop.
 */
void filter_resume(struct filter *filter, enum filter_result result);

/* These are for a filter with `advance`, from within that. */

enum filter_source {
    FILTER_SOURCE_OPEN,
    FILTER_SOURCE_ENDED,
    FILTER_SOURCE_BROKEN,
};

/* How it stands with the peer whose bytes travel in that direction. */
enum filter_source filter_source_of(const struct filter *filter, enum filter_direction direction);
/* Whether the peer in that direction has yet to take much of what was sent. */
bool filter_is_backed_up(const struct filter *filter, enum filter_direction direction);
/* While a direction is held, it is not read. */
void filter_hold(struct filter *filter, enum filter_direction direction, bool held);
/* Tells the peer in that direction that nothing follows. */
void filter_finish(struct filter *filter, enum filter_direction direction);
