#include "daemon/channel/guest.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "common/escape.h"
#include "common/loop/loop.h"
#include "common/loop/relay.h"
#include "common/os/clock.h"
#include "common/os/io.h"
#include "common/protocol/control.h"
#include "common/text.h"
#include "common/units.h"

#define END_OF_HEAD "\r\n\r\n"

enum {
    STEPS_TRACED = 16,
    HEAD_LIMIT = 16 * 1024,
};

struct opening {
    struct agent_connection *agent;
    const char *target; /* NULL only to look */
    const struct buffer *first;
    bool finish, up;
    int fd;
};

static void open_on_loop(void *context)
{
    struct opening *opening = context;
    opening->up = agent_connection_is_up(opening->agent);
    if (!opening->up || !opening->target)
        return;
    /* Queued here, so that a guest which reads nothing cannot block the job in a write. */
    struct stream *stream = agent_connection_open(opening->agent, opening->target);
    opening->up = stream != NULL;
    if (!stream)
        return;
    stream_write(stream, opening->first->data, opening->first->length);
    opening->fd = relay_to_socket(stream);
    if (opening->finish)
        shutdown(opening->fd, SHUT_WR);
}

static int open_stream(const struct guest *guest, const char *target, const struct buffer *first,
                       bool finish, struct error *error)
{
    struct opening opening = {guest->agent, target, first, finish, false, -1};
    loop_call(open_on_loop, &opening);
    if (opening.fd >= 0)
        return opening.fd;
    if (opening.up)
        return error_fail(error, "yardd has run out of file descriptors");
    return error_fail(error, "%s does not answer",
                      text_equal(target, "engine") ? "podman" : "the VM's agent");
}

int guest_await(const struct guest *guest, int timeout_ms, struct error *error)
{
    struct opening opening = {.agent = guest->agent};
    const int64_t start = clock_now();
    struct patience patience = patience_of_task(guest->task, timeout_ms);
    for (loop_call(open_on_loop, &opening); !opening.up; loop_call(open_on_loop, &opening)) {
        const int64_t waited = clock_now() - start;
        if (patience_is_over(&patience))
            return error_fail(error, "the VM's agent did not answer in %d s", (int)(waited / 1000));
        if (task_sleep(guest->task, waited < 1000 ? 2 : 20, error) < 0)
            return -1;
    }
    return 0;
}

int guest_call_begin(const struct guest *guest, const char *name, json_t *request,
                     struct error *error)
{
    AUTO_FREE char *target = text_format("call %s", name);
    AUTO_BUFFER struct buffer text = {0};
    control_put(&text, request);
    json_decref(request);
    return open_stream(guest, target, &text, true, error);
}

static void trace_steps(const struct guest *guest, const json_t *steps)
{
    for (size_t i = 0; i < json_array_size(steps) && i < STEPS_TRACED; i++) {
        const json_t *step = json_array_get(steps, i);
        AUTO_FREE char *name = escape_terminal(json_text(step, "name"), ESCAPE_ONE_LINE);
        task_report(guest->task, TASK_TRACE, "guest: %.60s took %ju ms", name,
                    (uintmax_t)json_count(step, "ms"));
    }
}

static int read_answer(const struct guest *guest, const struct buffer *text, json_t **result,
                       struct error *error)
{
    json_auto_t *reply = json_loadb(buffer_text(text), text->length, 0, NULL);
    if (!json_is_object(reply))
        return error_fail(error, "the VM's agent closed the connection before it had answered");
    trace_steps(guest, json_at(reply, "steps"));
    if (json_at(reply, "error"))
        return error_set(error, ERROR_GUEST, "in the VM: %s", json_text(reply, "error"));
    if (result)
        *result = json_incref(reply);
    return 0;
}

int guest_call_end(const struct guest *guest, int fd, json_t **result, struct error *error)
{
    AUTO_BUFFER struct buffer text = {0};
    if (io_read_all(fd, CONTROL_LINE_LIMIT, &text, guest->task, guest->timeout_ms, error) < 0)
        return error_wrap(error, "the VM's agent");
    return read_answer(guest, &text, result, error);
}

int guest_call(const struct guest *guest, const char *name, json_t *request, json_t **result,
               struct error *error)
{
    AUTO_CLOSE int fd = guest_call_begin(guest, name, request, error);
    return fd < 0 ? -1 : guest_call_end(guest, fd, result, error);
}

int guest_hold_begin(const struct guest *guest, const char *target, struct error *error)
{
    AUTO_CLOSE int fd = open_stream(guest, target, &(struct buffer){0}, false, error);
    if (fd < 0)
        return -1;
    AUTO_BUFFER struct buffer text = {0};
    struct patience patience = patience_of_task(guest->task, guest->timeout_ms);
    ssize_t count = 1;
    while (count > 0 && text.length < CONTROL_LINE_LIMIT && !strchr(buffer_text(&text), '\n'))
        count = io_read_within(fd, &text, &patience, guest->task, error);
    if (count < 0)
        return error_wrap(error, "the VM's agent");
    return read_answer(guest, &text, NULL, error) < 0 ? -1 : memory_take_fd(&fd);
}

int guest_open_session(const struct guest *guest, struct error *error)
{
    return guest_open_session_with(guest, &(struct buffer){0}, error);
}

int guest_open_session_with(const struct guest *guest, const struct buffer *frames,
                            struct error *error)
{
    return open_stream(guest, "session", frames, false, error);
}

/* HTTP/1.0, so that the reply is never chunked and ends with the stream. */
int guest_engine_begin(const struct guest *guest, const char *method, const char *url,
                       const char *body, struct error *error)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_printf(&text,
                  "%s %s HTTP/1.0\r\nHost: d\r\nContent-Type: application/json\r\nContent-Length: "
                  "%zu\r\n\r\n%s",
                  method, url, body ? strlen(body) : 0, body ? body : "");
    return open_stream(guest, "engine", &text, false, error);
}

/* Drops the head from the front of a reply, and gives its status. */
static int take_head(struct buffer *reply, struct error *error)
{
    const char *head = buffer_text(reply), *end = strstr(head, END_OF_HEAD);
    const long status =
        end && text_starts(head, "HTTP/1.") ? strtol(head + strlen("HTTP/1.0"), NULL, 10) : 0;
    if (status < 100 || status > 599)
        return error_fail(error, "podman does not answer");
    buffer_drop(reply, (size_t)(end - head) + strlen(END_OF_HEAD));
    return (int)status;
}

int guest_engine_end(const struct guest *guest, int fd, json_t **reply, struct error *error)
{
    AUTO_BUFFER struct buffer text = {0};
    if (fd < 0 || io_read_all(fd, 4 * MIB, &text, guest->task, guest->timeout_ms, error) < 0)
        return -1;
    const int status = take_head(&text, error);
    if (status >= 0 && reply)
        *reply = json_loads(buffer_text(&text), 0, NULL);
    return status;
}

int guest_engine_await_head(const struct guest *guest, int fd, struct buffer *body,
                            struct error *error)
{
    if (fd < 0)
        return -1;
    struct patience patience = patience_of_task(guest->task, guest->timeout_ms);
    ssize_t count = 1;
    while (count > 0 && body->length < HEAD_LIMIT && !strstr(buffer_text(body), END_OF_HEAD))
        count = io_read_within(fd, body, &patience, guest->task, error);
    return count < 0 ? -1 : take_head(body, error);
}

int guest_engine(const struct guest *guest, const char *method, const char *url, const char *body,
                 json_t **reply, struct error *error)
{
    AUTO_CLOSE int fd = guest_engine_begin(guest, method, url, body, error);
    return guest_engine_end(guest, fd, reply, error);
}
