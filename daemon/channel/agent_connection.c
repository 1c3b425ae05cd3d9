#include "daemon/channel/agent_connection.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/log.h"
#include "common/loop/exchange.h"
#include "common/loop/greeting.h"
#include "common/loop/loop.h"
#include "common/loop/mux.h"
#include "common/loop/throttle.h"
#include "common/os/patience.h"
#include "common/protocol/control.h"
#include "common/text.h"

enum {
    HEARTBEAT_MS = 30000,
    SILENCE_CHECK_MS = 3000,
    CALL_MS = 30000,
    ANSWER_LIMIT = 192 * 1024, /* the longest is a report of all the guest's listeners */
    LOSSES_LOGGED = 3,
    GUEST_STREAM_LIMIT = 1024,
    CONSOLE_BYTES_A_SECOND = 64 * 1024,
    CONSOLE_LEAST_COST = 512, /* of one read, however little it gave */
};

struct agent_connection {
    const struct agent_connection_handler *handler;
    void *context;
    bool bypassed;
    int worker;

    struct greeting *greeting; /* until the agent answers */
    struct mux *mux;           /* afterwards */
    struct timer *timer;       /* for the next greeting, or the next heartbeat */
    struct patience silence;   /* since the last ping */
    unsigned failures;         /* since the last heartbeat */
    unsigned unanswered;       /* greetings since the last that was answered */

    struct stream *console;
    struct throttle *console_rate;
    struct log_file *console_log;
};

static void hang_up(struct agent_connection *agent)
{
    greeting_cancel(agent->greeting);
    mux_free(agent->mux);
    timer_cancel(agent->timer);
    agent->greeting = NULL;
    agent->mux = NULL;
}

static void retry(struct agent_connection *agent)
{
    hang_up(agent);
    timer_set(agent->timer, greeting_retry_ms(agent->failures));
    agent->failures++;
}

static void on_lost(void *context, const char *reason)
{
    struct agent_connection *agent = context;
    if (agent->failures < LOSSES_LOGGED)
        log_file_line(agent->console_log, "yardd lost the agent: %s", reason);
    retry(agent);
}

static void on_answered(void *context, struct stream *stream, const struct buffer *early)
{
    static const struct mux_handler handler = {.lost = on_lost};
    struct agent_connection *agent = context;
    agent->greeting = NULL;
    agent->unanswered = 0;
    agent->mux = mux_new(stream, early, GUEST_STREAM_LIMIT, &handler, agent);
    timer_set(agent->timer, HEARTBEAT_MS);
    if (agent->handler->connected)
        agent->handler->connected(agent->context);
}

static void on_unanswered(void *context)
{
    struct agent_connection *agent = context;
    agent->greeting = NULL;
    agent->unanswered++;
    timer_set(agent->timer, 0);
}

static void on_greeting_failed(void *context)
{
    struct agent_connection *agent = context;
    agent->greeting = NULL;
    retry(agent);
}

static void greet(struct agent_connection *agent)
{
    static const struct greeting_handler handler = {on_answered, on_unanswered, on_greeting_failed};
    const int fd = agent->handler->dial(agent->context);
    if (fd < 0)
        retry(agent);
    else
        agent->greeting = greeting_start(fd, agent->unanswered, &handler, agent);
}

static void on_timer(void *context)
{
    struct agent_connection *agent = context;
    if (!agent->mux) {
        greet(agent);
    } else if (mux_ping(agent->mux)) {
        agent->failures = 0;
        agent->silence = patience_begin(agent->worker, HEARTBEAT_MS);
        timer_set(agent->timer, HEARTBEAT_MS);
    } else if (!patience_is_over(&agent->silence)) {
        timer_set(agent->timer, SILENCE_CHECK_MS);
    } else {
        on_lost(agent, "it is silent");
    }
}

static void resume_console(void *context)
{
    const struct agent_connection *agent = context;
    if (agent->console)
        stream_pause(agent->console, false);
}

static void on_console(void *context, const char *data, size_t length)
{
    const struct agent_connection *agent = context;
    log_file_append(agent->console_log, data, length);
    if (!throttle_spend(agent->console_rate, MAX(length, CONSOLE_LEAST_COST)))
        stream_pause(agent->console, true);
}

static void close_console(void *context)
{
    struct agent_connection *agent = context;
    stream_close(agent->console);
    agent->console = NULL;
}

static void open_console(struct agent_connection *agent)
{
    static const struct stream_handler handler = {on_console, close_console, NULL, close_console};
    const int fd = agent->handler->dial_console(agent->context);
    if (fd < 0)
        return;
    agent->console = stream_from_fd(fd);
    stream_attach(agent->console, &handler, agent);
}

struct agent_connection *agent_connection_new(const char *console_log,
                                              const struct agent_connection_handler *handler,
                                              void *context)
{
    LOOP_ASSERT_ON_THREAD();
    const struct throttle_rate console_rate = {CONSOLE_BYTES_A_SECOND, CONSOLE_BYTES_A_SECOND};
    struct agent_connection *agent = memory_new(sizeof(*agent));
    *agent = (struct agent_connection){
        .handler = handler,
        .context = context,
        .worker = PATIENCE_NO_WORKER,
        .timer = timer_new(on_timer, agent),
        .console_rate = throttle_new(console_rate, resume_console, agent),
        .console_log = log_file_new(console_log),
    };
    return agent;
}

void agent_connection_connect(struct agent_connection *agent, int worker)
{
    LOOP_ASSERT_ON_THREAD();
    agent_connection_disconnect(agent);
    agent->worker = fcntl(worker, F_DUPFD_CLOEXEC, 0);
    open_console(agent);
    greet(agent);
}

void agent_connection_bypass(struct agent_connection *agent)
{
    LOOP_ASSERT_ON_THREAD();
    agent_connection_disconnect(agent);
    agent->bypassed = true;
}

void agent_connection_disconnect(struct agent_connection *agent)
{
    LOOP_ASSERT_ON_THREAD();
    hang_up(agent);
    close_console(agent);
    log_file_close(agent->console_log);
    memory_close_at(&agent->worker);
    agent->bypassed = false;
    agent->failures = 0;
    agent->unanswered = 0;
}

void agent_connection_free(struct agent_connection *agent)
{
    LOOP_ASSERT_ON_THREAD();
    agent_connection_disconnect(agent);
    timer_free(agent->timer);
    throttle_free(agent->console_rate);
    log_file_free(agent->console_log);
    free(agent);
}

bool agent_connection_is_up(const struct agent_connection *agent)
{
    LOOP_ASSERT_ON_THREAD();
    return agent->bypassed || agent->mux;
}

struct stream *agent_connection_open(struct agent_connection *agent, const char *target)
{
    LOOP_ASSERT_ON_THREAD();
    if (agent->mux)
        return mux_open(agent->mux, target);
    if (!agent->bypassed || !text_equal(target, "engine"))
        return NULL;
    const int fd = agent->handler->dial_engine(agent->context);
    return fd < 0 ? NULL : stream_from_fd(fd);
}

struct call {
    agent_connection_answer *answer;
    void *context;
};

static void on_reply(void *context, struct stream *stream, const struct buffer *content)
{
    struct call *call = context;
    stream_close(stream);
    if (call->answer) {
        json_auto_t *result =
            content ? json_loadb(buffer_text(content), content->length, 0, NULL) : NULL;
        call->answer(call->context, json_at(result, "error") ? NULL : result);
    }
    free(call);
}

void agent_connection_call(struct agent_connection *agent, const char *name, json_t *request,
                           agent_connection_answer *answer, void *context)
{
    LOOP_ASSERT_ON_THREAD();
    AUTO_FREE char *target = text_format("call %s", name);
    AUTO_BUFFER struct buffer text = {0};
    control_put(&text, request);
    json_decref(request);
    struct call *call = memory_new(sizeof(*call));
    *call = (struct call){answer, context};
    struct stream *stream = agent_connection_open(agent, target);
    if (!stream) {
        on_reply(call, NULL, NULL);
        return;
    }
    stream_write(stream, text.data, text.length);
    stream_finish(stream);
    exchange_read(stream, ANSWER_LIMIT, CALL_MS, on_reply, call);
}
