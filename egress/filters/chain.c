/*
 * Bytes go through all the filters within the call that delivers them, so nothing queues between
 * filters. What a filter decides is only noted, and settle() acts on it once no filter is running.
 */
#include "egress/filters/chain.h"

#include <stdlib.h>

#include "common/loop/loop.h"
#include "egress/supervisor/traffic.h"

/* The peer whose bytes travel in one direction. */
struct source {
    struct filter_chain *chain;
    enum filter_direction direction;
    struct stream *stream;
    bool ended, end_passed, broken;
};

struct filter_chain {
    const struct filter_chain_handler *handler;
    void *context;
    struct source sources[FILTER_DIRECTIONS];
    struct filter *speaker; /* the one with `advance`, or NULL */
    struct timer *later;
    uint64_t last_event; /* by the loop's clock */
    bool delivering, refused, admitted;
    size_t opened, count;
    struct filter filters[];
};

static struct stream *destination(const struct filter_chain *chain, enum filter_direction direction)
{
    const enum filter_direction back =
        direction == FILTER_TO_SERVER ? FILTER_TO_GUEST : FILTER_TO_SERVER;
    return chain->sources[back].stream;
}

static void note_result(struct filter *filter, enum filter_direction direction,
                        enum filter_result result)
{
    if (result == FILTER_WAIT)
        filter->waiting[direction] = true;
    if (result == FILTER_REFUSE)
        filter->chain->refused = true;
}

/* The bytes have been through `passed` filters in their direction. */
static void deliver(struct filter_chain *chain, enum filter_direction direction, size_t passed,
                    const char *data, size_t length)
{
    if (chain->refused || length == 0)
        return;
    for (; passed < chain->count; passed++) {
        const size_t index = direction == FILTER_TO_SERVER ? passed : chain->count - 1 - passed;
        struct filter *filter = &chain->filters[index];
        if (filter->kind->bytes[direction]) {
            note_result(filter, direction, filter->kind->bytes[direction](filter, data, length));
            return;
        }
    }
    if (direction == FILTER_TO_SERVER)
        traffic_note_sent(length);
    stream_write(destination(chain, direction), data, length);
}

static bool is_waiting(const struct filter_chain *chain, enum filter_direction direction)
{
    for (size_t i = 0; i < chain->count; i++)
        if (chain->filters[i].waiting[direction])
            return true;
    return false;
}

static void open_filters(struct filter_chain *chain)
{
    while (!chain->refused && !is_waiting(chain, FILTER_TO_SERVER)) {
        if (chain->opened == chain->count) {
            chain->admitted = true;
            chain->handler->admitted(chain->context);
            return;
        }
        struct filter *filter = &chain->filters[chain->opened++];
        if (filter->kind->open)
            note_result(filter, FILTER_TO_SERVER, filter->kind->open(filter));
    }
    if (chain->refused)
        chain->handler->closed(chain->context);
}

static void pass_end(struct source *source)
{
    if (!source->ended || source->end_passed || is_waiting(source->chain, source->direction))
        return;
    source->end_passed = true;
    stream_finish(destination(source->chain, source->direction));
}

static bool is_delivered(const struct source *source)
{
    return source->broken || stream_is_flushed(source->stream);
}

/* Gives whether nothing more will pass. */
static bool pass_ends(struct filter_chain *chain)
{
    struct source *guest = &chain->sources[FILTER_TO_SERVER];
    struct source *server = &chain->sources[FILTER_TO_GUEST];
    if (chain->speaker) {
        chain->delivering = true;
        chain->speaker->kind->advance(chain->speaker);
        chain->delivering = false;
        return guest->broken || (guest->ended && guest->end_passed && server->end_passed);
    }
    pass_end(guest);
    pass_end(server);
    return guest->broken || server->broken || (guest->end_passed && server->end_passed);
}

static void settle_relay(struct filter_chain *chain)
{
    const struct source *guest = &chain->sources[FILTER_TO_SERVER];
    const struct source *server = &chain->sources[FILTER_TO_GUEST];
    chain->last_event = uv_now(loop_get());
    const bool over = pass_ends(chain);
    if (chain->refused || (over && is_delivered(guest) && is_delivered(server))) {
        chain->handler->closed(chain->context);
        return;
    }
    for (enum filter_direction direction = 0; direction < FILTER_DIRECTIONS; direction++) {
        const bool full = stream_is_backed_up(destination(chain, direction));
        const bool held = is_waiting(chain, direction);
        stream_pause(chain->sources[direction].stream, over || full || held);
    }
}

/* The chain may be gone afterwards. */
static void settle(void *context)
{
    struct filter_chain *chain = context;
    if (chain->refused)
        chain->handler->closed(chain->context);
    else if (!chain->admitted)
        open_filters(chain);
    else if (chain->sources[FILTER_TO_SERVER].stream)
        settle_relay(chain);
}

static void on_data(void *context, const char *data, size_t length)
{
    const struct source *source = context;
    struct filter_chain *chain = source->chain;
    if (source->direction == FILTER_TO_GUEST)
        traffic_note_received(length);
    chain->delivering = true;
    deliver(chain, source->direction, 0, data, length);
    chain->delivering = false;
    settle(chain);
}

static void on_end(void *context)
{
    struct source *source = context;
    source->ended = true;
    settle(source->chain);
}

static void on_flushed(void *context)
{
    const struct source *source = context;
    settle(source->chain);
}

static void on_broken(void *context)
{
    struct source *source = context;
    source->broken = true;
    settle(source->chain);
}

void filter_send(struct filter *filter, enum filter_direction direction, const void *data,
                 size_t length)
{
    struct filter_chain *chain = filter->chain;
    const size_t index = (size_t)(filter - chain->filters);
    const size_t passed = direction == FILTER_TO_SERVER ? index + 1 : chain->count - index;
    deliver(chain, direction, passed, data, length);
    if (!chain->delivering)
        timer_set(chain->later, 0);
}

void filter_resume(struct filter *filter, enum filter_result result)
{
    filter->waiting[FILTER_TO_SERVER] = false;
    filter->waiting[FILTER_TO_GUEST] = false;
    note_result(filter, FILTER_TO_SERVER, result);
    timer_set(filter->chain->later, 0);
}

enum filter_source filter_source_of(const struct filter *filter, enum filter_direction direction)
{
    const struct source *source = &filter->chain->sources[direction];
    if (source->ended)
        return FILTER_SOURCE_ENDED;
    return source->broken ? FILTER_SOURCE_BROKEN : FILTER_SOURCE_OPEN;
}

bool filter_is_backed_up(const struct filter *filter, enum filter_direction direction)
{
    return stream_is_backed_up(destination(filter->chain, direction));
}

void filter_hold(struct filter *filter, enum filter_direction direction, bool held)
{
    filter->waiting[direction] = held;
}

void filter_finish(struct filter *filter, enum filter_direction direction)
{
    filter->chain->sources[direction].end_passed = true;
    stream_finish(destination(filter->chain, direction));
}

struct filter_chain *filter_chain_new(const struct filter_kind *const *kinds,
                                      const struct filter_target *target,
                                      const struct filter_chain_handler *handler, void *context)
{
    size_t kind_count = 0;
    while (kinds[kind_count])
        kind_count++;
    struct filter_chain *chain = memory_new(sizeof(*chain) + kind_count * sizeof(struct filter));
    chain->handler = handler;
    chain->context = context;
    chain->later = timer_new(settle, chain);
    for (size_t i = 0; i < kind_count; i++)
        if (kinds[i]->applies(target))
            chain->filters[chain->count++] =
                (struct filter){.target = target, .kind = kinds[i], .chain = chain};
    for (size_t i = 0; i < chain->count; i++)
        if (chain->filters[i].kind->advance)
            chain->speaker = &chain->filters[i];
    timer_set(chain->later, 0);
    return chain;
}

void filter_chain_relay(struct filter_chain *chain, struct stream *guest, struct stream *server)
{
    static const struct stream_handler handler = {on_data, on_end, on_flushed, on_broken};
    for (enum filter_direction direction = 0; direction < FILTER_DIRECTIONS; direction++) {
        struct source *source = &chain->sources[direction];
        source->chain = chain;
        source->direction = direction;
        source->stream = direction == FILTER_TO_SERVER ? guest : server;
        stream_attach(source->stream, &handler, source);
    }
}

uint64_t filter_chain_stuck_for(const struct filter_chain *chain)
{
    const struct source *guest = &chain->sources[FILTER_TO_SERVER];
    if (!guest->stream || !(guest->ended || guest->stream->paused))
        return 0;
    return uv_now(loop_get()) - chain->last_event;
}

bool filter_chain_permits_datagram(struct filter_chain *chain, const char *data, size_t length)
{
    for (size_t i = 0; i < chain->count; i++) {
        struct filter *filter = &chain->filters[i];
        if (filter->kind->permits_datagram && !filter->kind->permits_datagram(filter, data, length))
            return false;
    }
    return true;
}

void filter_chain_free(struct filter_chain *chain)
{
    if (!chain)
        return;
    for (size_t i = 0; i < chain->count; i++)
        if (chain->filters[i].kind->close)
            chain->filters[i].kind->close(&chain->filters[i]);
    stream_close(chain->sources[FILTER_TO_SERVER].stream);
    stream_close(chain->sources[FILTER_TO_GUEST].stream);
    timer_free(chain->later);
    free(chain);
}
