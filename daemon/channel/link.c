#include "daemon/channel/link.h"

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
    struct link *link;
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

struct link {
    char *folder, *console_log;
    json_t *access;
    int worker;
    const struct link_handler *handler;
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
        log_line_to(port->link->console_log, "yardd lost the agent: %s", reason);
    retry(context);
}

static void on_opened(void *context, struct stream *stream, const char *target)
{
    const struct link *link = ((struct port *)context)->link;
    link->handler->opened(link->context, stream, target);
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
    if (link_is_up(port->link) && port->link->handler->connected)
        port->link->handler->connected(port->link->context);
}

static void greet(struct port *port)
{
    static const struct stream_handler handler = {on_greeting, retry, NULL, retry};
    AUTO_FREE char *path = machine_channel_socket(port->link->folder, port->number);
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
        port->silence = patience_begin(port->link->worker, HEARTBEAT_MS);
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
    const struct link *link = context;
    stream_pause(link->console, false);
}

static void on_console(void *context, const char *data, size_t length)
{
    const struct link *link = context;
    log_append(link->console_log, data, length);
    stream_pause(link->console, true);
    timer_set(link->console_rest, length * 1000 / CONSOLE_BYTES_A_SECOND);
}

static void close_console(void *context)
{
    struct link *link = context;
    stream_close(link->console);
    timer_cancel(link->console_rest);
    link->console = NULL;
}

struct link *link_new(const char *machine_folder, const char *console_log,
                      const struct link_handler *handler, void *context)
{
    struct link *link = memory_new(sizeof(*link));
    *link = (struct link){.folder = text_copy(machine_folder),
                          .console_log = text_copy(console_log),
                          .worker = PATIENCE_NO_WORKER,
                          .handler = handler,
                          .context = context};
    link->console_rest = timer_new(resume_console, link);
    for (enum channel_port i = 0; i < CHANNEL_PORT_COUNT; i++)
        link->ports[i] =
            (struct port){.link = link, .number = i, .timer = timer_new(on_timer, &link->ports[i])};
    return link;
}

void link_connect(struct link *link, int worker)
{
    static const struct stream_handler console_handler = {on_console, close_console, NULL,
                                                          close_console};
    link_disconnect(link);
    link->worker = fcntl(worker, F_DUPFD_CLOEXEC, 0);
    AUTO_FREE char *path = machine_console_socket(link->folder);
    const int fd = io_connect(path, IO_NONBLOCKING);
    if (fd >= 0) {
        link->console = stream_from_fd(fd);
        stream_attach(link->console, &console_handler, link);
    }
    for (size_t i = 0; i < CHANNEL_PORT_COUNT; i++)
        greet(&link->ports[i]);
}

void link_point(struct link *link, json_t *access)
{
    link_disconnect(link);
    json_replace(&link->access, access);
}

json_t *link_stamp(const char *socket)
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
    json_auto_t *stamp =
        json_at(access, "socket_stamp") ? link_stamp(json_text(access, "socket")) : NULL;
    return fd < 0 || (stamp && !json_equal(stamp, json_at(access, "socket_stamp")))
               ? NULL
               : stream_from_fd(memory_take_fd(&fd));
}

void link_disconnect(struct link *link)
{
    json_replace(&link->access, NULL);
    close_console(link);
    memory_close_at(&link->worker);
    for (size_t i = 0; i < CHANNEL_PORT_COUNT; i++) {
        hang_up(&link->ports[i]);
        link->ports[i].failures = 0;
        link->ports[i].greetings = 0;
    }
}

void link_free(struct link *link)
{
    link_disconnect(link);
    for (size_t i = 0; i < CHANNEL_PORT_COUNT; i++)
        timer_free(link->ports[i].timer);
    timer_free(link->console_rest);
    free(link->folder);
    free(link->console_log);
    free(link);
}

bool link_is_up(const struct link *link)
{
    return link->access || (link->ports[CHANNEL_CONTROL].mux && link->ports[CHANNEL_EGRESS].mux);
}

struct stream *link_open(struct link *link, const char *target)
{
    if (link->access)
        return text_equal(target, "engine") ? open_engine(link->access) : NULL;
    return link_is_up(link) ? mux_open(link->ports[CHANNEL_CONTROL].mux, target) : NULL;
}

struct call {
    link_answer *answer;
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

void link_call(struct link *link, const char *name, json_t *request, link_answer *answer,
               void *context)
{
    AUTO_FREE char *target = text_format("call %s", name);
    AUTO_BUFFER struct buffer text = {0};
    control_put(&text, request);
    json_decref(request);
    struct call *call = memory_new(sizeof(*call));
    *call = (struct call){answer, context};
    struct stream *stream = link_open(link, target);
    if (!stream) {
        on_reply(call, NULL, NULL);
        return;
    }
    stream_write(stream, text.data, text.length);
    stream_finish(stream);
    exchange_read(stream, CONTROL_LINE_LIMIT, CALL_MS, on_reply, call);
}
