#include "guest/system/freeze_hold.h"

#include <stdlib.h>

#include "common/loop/loop.h"
#include "common/protocol/control.h"

enum stage {
    FREEZING,
    FROZEN,
    THAWING,
};

struct hold {
    struct freezer freezer;
    struct stream *stream; /* NULL once it is broken */
    struct timer *limit;
    enum stage stage;
    bool released; /* yardd has finished with the freeze, or is gone */
    bool failed;
    struct error error;
};

static void tell_outcome(const struct hold *hold)
{
    if (!hold->stream)
        return;
    json_auto_t *outcome = json_object();
    if (hold->failed)
        json_object_set_new(outcome, "error", json_printable(hold->error.message));
    AUTO_BUFFER struct buffer line = {0};
    control_put(&line, outcome);
    stream_write(hold->stream, line.data, line.length);
}

static void conclude(void *context)
{
    struct hold *hold = context;
    tell_outcome(hold);
    if (hold->stream)
        stream_release(hold->stream);
    timer_free(hold->limit);
    free(hold);
}

static void thaw(void *context)
{
    struct hold *hold = context;
    if (hold->freezer.thaw(hold->freezer.context, &hold->error) < 0)
        hold->failed = true;
}

static void begin_thaw(struct hold *hold)
{
    hold->stage = THAWING;
    timer_cancel(hold->limit);
    loop_job(thaw, conclude, hold);
}

static void on_limit(void *context)
{
    struct hold *hold = context;
    hold->failed = true;
    error_fail(&hold->error, "the data disk thawed by itself, after it had been frozen for %ju s",
               (uintmax_t)(hold->freezer.limit_ms / 1000));
    begin_thaw(hold);
}

static void freeze(void *context)
{
    struct hold *hold = context;
    hold->failed = hold->freezer.freeze(hold->freezer.context, &hold->error) < 0;
}

static void after_freeze(void *context)
{
    struct hold *hold = context;
    if (hold->failed) {
        conclude(hold);
        return;
    }
    hold->stage = FROZEN;
    tell_outcome(hold);
    if (hold->released)
        begin_thaw(hold);
    else
        timer_set(hold->limit, hold->freezer.limit_ms);
}

static void on_data(void *context, const char *data, size_t length)
{
    (void)context, (void)data, (void)length;
}

static void on_end(void *context)
{
    struct hold *hold = context;
    hold->released = true;
    if (hold->stage == FROZEN)
        begin_thaw(hold);
}

static void on_broken(void *context)
{
    struct hold *hold = context;
    stream_close(hold->stream);
    hold->stream = NULL;
    on_end(hold);
}

void freeze_hold_serve(struct stream *stream, const struct freezer *freezer)
{
    static const struct stream_handler handler = {on_data, on_end, NULL, on_broken};
    struct hold *hold = memory_new(sizeof(*hold));
    *hold = (struct hold){.freezer = *freezer, .stream = stream, .stage = FREEZING};
    hold->limit = timer_new(on_limit, hold);
    stream_attach(stream, &handler, hold);
    loop_job(freeze, after_freeze, hold);
}
