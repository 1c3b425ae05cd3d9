#include "daemon/channel/agent_connection.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "backends/backend.h"
#include "common/digest.h"
#include "common/log.h"
#include "common/loop/exchange.h"
#include "common/loop/loop.h"
#include "common/loop/mux.h"
#include "common/os/io.h"
#include "common/protocol/control.h"
#include "common/text.h"

enum {
    RETRY_MS = 100,
    GREETING_MS = 3000,
    GREETING_STEP_MS = 500,
    HEARTBEAT_MS = 30000,
    CALL_MS = 30000,
    GREETING_LIMIT = 256 * 1024,
    GUEST_STREAM_LIMIT = 1024,
    CONSOLE_BYTES_A_SECOND = 64 * 1024,
};

struct port {
    struct agent_connection *agent;
    enum channel_port number;
    struct stream *stream; /* while greeting */
    struct mux *mux;       /* afterwards */
    struct buffer greeting;
    struct digest_text nonce;
    struct timer *timer;
    struct patience silence; /* since the last ping */
    unsigned failures;
    unsigned greetings; /* since the last that was answered */
};

struct agent_connection {
    char *folder, *console_log;
    json_t *access;
    int worker;
    const struct agent_connection_handler *handler;
    void *context;
    struct port ports[CHANNEL_PORT_COUNT];
    struct stream *console;
    struct timer *console_rest;
};

static void hang_up(struct port *port)
{
    stream_close(port->stream);
    mux_free(port->mux);
    buffer_free(&port->greeting);
    timer_cancel(port->timer);
    port->stream = NULL;
    port->mux = NULL;
}

static void retry(void *context)
{
    struct port *port = context;
    hang_up(port);
    timer_set(port->timer, (uint64_t)RETRY_MS << MIN(port->failures, 4));
    port->failures++;
}

static void on_lost(void *context, const char *reason)
{
    const struct port *port = context;
    if (port->failures < 3 && port->number == CHANNEL_CONTROL)
        log_line_to(port->agent->console_log, "yardd lost the agent: %s", reason);
    retry(context);
}

static void on_opened(void *context, struct stream *stream, const char *target)
{
    const struct agent_connection *agent = ((struct port *)context)->agent;
    agent->handler->opened(agent->context, stream, target);
}

static void on_greeting(void *context, const char *data, size_t length)
{
    static const struct mux_handler handlers[] = {
        [CHANNEL_CONTROL] = {NULL, on_lost}, [CHANNEL_EGRESS] = {on_opened, on_lost}};
    struct port *port = context;
    AUTO_FREE char *ready =
        text_format(CHANNEL_READY " %d %s\n", CHANNEL_VERSION, port->nonce.text);
    buffer_add(&port->greeting, data, length);
    const char *found = memmem(port->greeting.data, port->greeting.length, ready, strlen(ready));
    if (!found) {
        if (port->greeting.length > GREETING_LIMIT)
            retry(port);
        return;
    }
    buffer_drop(&port->greeting, (size_t)(found - port->greeting.data) + strlen(ready));
    port->mux =
        mux_new(port->stream, &port->greeting, GUEST_STREAM_LIMIT, &handlers[port->number], port);
    port->stream = NULL;
    port->greetings = 0;
    buffer_free(&port->greeting);
    timer_set(port->timer, HEARTBEAT_MS);
    if (agent_connection_is_up(port->agent) && port->agent->handler->connected)
        port->agent->handler->connected(port->agent->context);
}

static void greet(struct port *port)
{
    static const struct stream_handler handler = {on_greeting, retry, NULL, retry};
    AUTO_FREE char *path = machine_channel_socket(port->agent->folder, port->number);
    const int fd = io_connect(path, IO_NONBLOCKING);
    if (fd < 0) {
        retry(port);
        return;
    }
    port->nonce = digest_random(16);
    AUTO_FREE char *hello =
        text_format(CHANNEL_HELLO " %d %s\n", CHANNEL_VERSION, port->nonce.text);
    port->stream = stream_from_fd(fd);
    stream_attach(port->stream, &handler, port);
    stream_write(port->stream, hello, strlen(hello));
    /* A slow guest would never get its answer in, if each greeting were given up equally soon. */
    timer_set(port->timer, MIN(GREETING_MS + port->greetings * GREETING_STEP_MS, HEARTBEAT_MS));
    port->greetings++;
}

static void on_timer(void *context)
{
    struct port *port = context;
    if (port->mux && mux_ping(port->mux)) {
        port->failures = 0;
        port->silence = patience_begin(port->agent->worker, HEARTBEAT_MS);
        timer_set(port->timer, HEARTBEAT_MS);
    } else if (port->mux && !patience_is_over(&port->silence)) {
        timer_set(port->timer, GREETING_MS);
    } else if (port->mux) {
        on_lost(port, "it is silent");
    } else {
        hang_up(port);
        greet(port);
    }
}

static void resume_console(void *context)
{
    const struct agent_connection *agent = context;
    stream_pause(agent->console, false);
}

static void on_console(void *context, const char *data, size_t length)
{
    const struct agent_connection *agent = context;
    log_append(agent->console_log, data, length);
    stream_pause(agent->console, true);
    timer_set(agent->console_rest, length * 1000 / CONSOLE_BYTES_A_SECOND);
}

static void close_console(void *context)
{
    struct agent_connection *agent = context;
    stream_close(agent->console);
    timer_cancel(agent->console_rest);
    agent->console = NULL;
}

struct agent_connection *agent_connection_new(const char *machine_folder, const char *console_log,
                                              const struct agent_connection_handler *handler,
                                              void *context)
{
    struct agent_connection *agent = memory_new(sizeof(*agent));
    *agent = (struct agent_connection){.folder = text_copy(machine_folder),
                                       .console_log = text_copy(console_log),
                                       .worker = PATIENCE_NO_WORKER,
                                       .handler = handler,
                                       .context = context};
    agent->console_rest = timer_new(resume_console, agent);
    for (enum channel_port i = 0; i < CHANNEL_PORT_COUNT; i++)
        agent->ports[i] = (struct port){
            .agent = agent, .number = i, .timer = timer_new(on_timer, &agent->ports[i])};
    return agent;
}

void agent_connection_connect(struct agent_connection *agent, int worker)
{
    static const struct stream_handler console_handler = {on_console, close_console, NULL,
                                                          close_console};
    agent_connection_disconnect(agent);
    agent->worker = fcntl(worker, F_DUPFD_CLOEXEC, 0);
    AUTO_FREE char *path = machine_console_socket(agent->folder);
    const int fd = io_connect(path, IO_NONBLOCKING);
    if (fd >= 0) {
        agent->console = stream_from_fd(fd);
        stream_attach(agent->console, &console_handler, agent);
    }
    for (size_t i = 0; i < CHANNEL_PORT_COUNT; i++)
        greet(&agent->ports[i]);
}

void agent_connection_point(struct agent_connection *agent, json_t *access)
{
    agent_connection_disconnect(agent);
    json_replace(&agent->access, access);
}

json_t *agent_connection_stamp(const char *socket)
{
    struct digest digest;
    struct error ignored;
    digest_start(&digest);
    digest_add_stamp(&digest, socket, &ignored);
    return json_string(digest_finish(&digest, 16).text);
}

static struct stream *open_engine(const json_t *access)
{
    AUTO_CLOSE int fd = io_connect(json_text(access, "socket"), IO_NONBLOCKING);
    json_auto_t *stamp = json_at(access, "socket_stamp")
                             ? agent_connection_stamp(json_text(access, "socket"))
                             : NULL;
    return fd < 0 || (stamp && !json_equal(stamp, json_at(access, "socket_stamp")))
               ? NULL
               : stream_from_fd(memory_take_fd(&fd));
}

void agent_connection_disconnect(struct agent_connection *agent)
{
    json_replace(&agent->access, NULL);
    close_console(agent);
    memory_close_at(&agent->worker);
    for (size_t i = 0; i < CHANNEL_PORT_COUNT; i++) {
        hang_up(&agent->ports[i]);
        agent->ports[i].failures = 0;
        agent->ports[i].greetings = 0;
    }
}

void agent_connection_free(struct agent_connection *agent)
{
    agent_connection_disconnect(agent);
    for (size_t i = 0; i < CHANNEL_PORT_COUNT; i++)
        timer_free(agent->ports[i].timer);
    timer_free(agent->console_rest);
    free(agent->folder);
    free(agent->console_log);
    free(agent);
}

bool agent_connection_is_up(const struct agent_connection *agent)
{
    return agent->access || (agent->ports[CHANNEL_CONTROL].mux && agent->ports[CHANNEL_EGRESS].mux);
}

struct stream *agent_connection_open(struct agent_connection *agent, const char *target)
{
    if (agent->access)
        return text_equal(target, "engine") ? open_engine(agent->access) : NULL;
    return agent_connection_is_up(agent) ? mux_open(agent->ports[CHANNEL_CONTROL].mux, target)
                                         : NULL;
}

struct call {
    agent_connection_answer *answer;
    void *context;
};

static void on_reply(void *context, struct stream *stream, const struct buffer *content)
{
    struct call *call = context;
    stream_close(stream);
    json_auto_t *result =
        content ? json_loadb(buffer_text(content), content->length, 0, NULL) : NULL;
    if (call->answer)
        call->answer(call->context, json_at(result, "error") ? NULL : result);
    free(call);
}

void agent_connection_call(struct agent_connection *agent, const char *name, json_t *request,
                           agent_connection_answer *answer, void *context)
{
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
    exchange_read(stream, CONTROL_LINE_LIMIT, CALL_MS, on_reply, call);
}
