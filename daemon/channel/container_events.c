/*
 * A client of podman's own stream of events would keep it from its nap. But each run of podman also
 * appends its events to a file, a line of JSON for each, so a session follows that file with
 * `tail`. That needs nothing of the agent that an earlier release lacks.
 *
 * The agent takes a guest for busy while a process is in the sessions' cgroup, or belongs to the
 * user. So the command starts as root and leaves that cgroup. It then takes the user's id only as
 * its effective one: /proc still shows it as root's, but it opens the user's file as the user.
 */
#include "daemon/channel/container_events.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/loop/throttle.h"
#include "common/protocol/channel.h"
#include "common/protocol/session.h"
#include "common/text.h"

#define EVENTS_FILE GUEST_RUNTIME "/libpod/tmp/events/events.log"
#define EVENTS_REQUEST "GET /v4.0.0/libpod/events HTTP/1.0\r\nHost: d\r\n\r\n"

enum {
    BURST_MS = 300,
    FIRST_RETRY_MS = 1000,
    RETRY_DOUBLINGS = 10,
    /* The guest writes the events. */
    LINE_LIMIT = 64 * 1024,
    HEALTH_LIMIT = 1000, /* containers whose health is remembered */
    WORD_LIMIT = 64,
    BYTES_A_SECOND = 256 * 1024,
    LEAST_BYTES_A_READ = 1024, /* what a shorter read counts as */
};

struct container_events {
    struct agent_connection *agent;
    enum container_events_source source;
    loop_function *changed;
    void *context;

    struct stream *stream; /* NULL between tries */
    struct buffer frames, text;
    bool has_heard; /* on this stream */
    struct throttle *throttle;
    struct timer *retry, *burst;
    unsigned failures;
    bool is_in_burst;
    json_t *healths; /* by the container's id */
};

static void on_burst_over(void *context)
{
    struct container_events *events = context;
    events->is_in_burst = false;
    events->changed(events->context);
}

static void note_change(struct container_events *events)
{
    if (!events->is_in_burst)
        timer_set(events->burst, BURST_MS);
    events->is_in_burst = true;
}

/* The file and the engine's stream have different names for the same fields. */
static const char *field(const json_t *event, const char *in_file, const char *in_stream)
{
    const char *text = json_text(event, json_at(event, in_file) ? in_file : in_stream);
    return strlen(text) <= WORD_LIMIT ? text : "";
}

/* podman has an event for each check, whatever its outcome. */
static bool note_health(struct container_events *events, const char *id, const char *health)
{
    if (text_equal(health, json_string_value(json_object_get(events->healths, id))))
        return false;
    if (json_object_size(events->healths) >= HEALTH_LIMIT)
        json_object_clear(events->healths);
    json_object_set_new(events->healths, id, json_string(health));
    return true;
}

static bool is_change(struct container_events *events, const json_t *event)
{
    static const char *const changes[] = {"create",  "init",    "start", "restart",
                                          "pause",   "unpause", "stop",  "died",
                                          "cleanup", "rename",  "remove"};
    if (!text_equal(json_text(event, "Type"), "container"))
        return false;
    const char *id = field(event, "ID", "id"), *action = field(event, "Status", "status");
    if (text_equal(action, "health_status"))
        return note_health(events, id, field(event, "health_status", "HealthStatus"));
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        if (text_equal(action, changes[i])) {
            json_object_del(events->healths, id);
            return true;
        }
    }
    return false;
}

static void take_text(struct container_events *events, const char *data, size_t length)
{
    /* It is the last line from before, or the head of the reply. */
    if (!events->has_heard)
        note_change(events);
    events->has_heard = true;

    struct buffer *text = &events->text;
    buffer_add(text, data, length);
    const char *end;
    while ((end = memchr(buffer_text(text), '\n', text->length))) {
        const size_t line_length = (size_t)(end - text->data);
        json_auto_t *event = json_loadb(text->data, line_length, 0, NULL);
        if (is_change(events, event))
            note_change(events);
        buffer_drop(text, line_length + 1);
    }
    if (text->length > LINE_LIMIT) {
        buffer_free(text);
        note_change(events);
    }
}

static void hang_up(struct container_events *events)
{
    stream_close(events->stream);
    events->stream = NULL;
    events->has_heard = false;
    buffer_free(&events->frames);
    buffer_free(&events->text);
}

/* Each try is a moment's work in the guest, so a run of failures must thin out. */
static void on_lost(void *context)
{
    struct container_events *events = context;
    if (events->has_heard)
        events->failures = 0;
    hang_up(events);
    timer_set(events->retry, (uint64_t)FIRST_RETRY_MS << MIN(events->failures, RETRY_DOUBLINGS));
    events->failures++;
}

static void take_frames(struct container_events *events, const char *data, size_t length)
{
    struct session_frame frame;
    struct error ignored;
    int found;
    buffer_add(&events->frames, data, length);
    while ((found = session_peek(&events->frames, &frame, &ignored)) > 0) {
        if (frame.type == SESSION_EXIT || frame.type == SESSION_FAILURE)
            break;
        if (frame.type == SESSION_OUTPUT)
            take_text(events, frame.body, frame.length);
        session_drop(&events->frames, &frame);
    }
    if (found != 0)
        on_lost(events);
}

static void on_data(void *context, const char *data, size_t length)
{
    struct container_events *events = context;
    if (!throttle_spend(events->throttle, MAX(length, LEAST_BYTES_A_READ)))
        stream_pause(events->stream, true);
    if (events->source == CONTAINER_EVENTS_FROM_LOG)
        take_frames(events, data, length);
    else
        take_text(events, data, length);
}

static void on_allowance(void *context)
{
    const struct container_events *events = context;
    if (events->stream)
        stream_pause(events->stream, false);
}

static void put_session(struct buffer *frames)
{
    AUTO_FREE char *script = text_format(
        "echo 0 >/sys/fs/cgroup/cgroup.procs && exec /usr/bin/setpriv --euid %d --egid %d "
        "--clear-groups /usr/bin/tail -n 1 -F " EVENTS_FILE,
        GUEST_UID, GUEST_UID);
    session_put_text(frames, SESSION_ARGUMENT, "/bin/sh");
    session_put_text(frames, SESSION_ARGUMENT, "-c");
    session_put_text(frames, SESSION_ARGUMENT, script);
    session_put_text(frames, SESSION_FOLDER, "/");
    session_put_number(frames, SESSION_START, SESSION_AS_ROOT);
    session_put_text(frames, SESSION_INPUT, "");
}

static void listen_to_guest(void *context)
{
    static const struct stream_handler handler = {on_data, on_lost, NULL, on_lost};
    struct container_events *events = context;
    const bool from_log = events->source == CONTAINER_EVENTS_FROM_LOG;
    events->stream = agent_connection_open(events->agent, from_log ? "session" : "engine");
    if (!events->stream) {
        timer_set(events->retry, FIRST_RETRY_MS);
        return;
    }
    AUTO_BUFFER struct buffer request = {0};
    if (from_log)
        put_session(&request);
    else
        buffer_add_text(&request, EVENTS_REQUEST);
    stream_write(events->stream, request.data, request.length);
    stream_attach(events->stream, &handler, events);
}

struct container_events *container_events_new(struct agent_connection *agent,
                                              enum container_events_source source,
                                              loop_function *changed, void *context)
{
    LOOP_ASSERT_ON_THREAD();
    const struct throttle_rate rate = {.per_second = BYTES_A_SECOND, .burst = BYTES_A_SECOND};
    struct container_events *events = memory_new(sizeof(*events));
    *events = (struct container_events){
        .agent = agent,
        .source = source,
        .changed = changed,
        .context = context,
        .throttle = throttle_new(rate, on_allowance, events),
        .retry = timer_new(listen_to_guest, events),
        .burst = timer_new(on_burst_over, events),
        .healths = json_object(),
    };
    listen_to_guest(events);
    return events;
}

void container_events_free(struct container_events *events)
{
    LOOP_ASSERT_ON_THREAD();
    if (!events)
        return;
    hang_up(events);
    throttle_free(events->throttle);
    timer_free(events->retry);
    timer_free(events->burst);
    json_decref(events->healths);
    free(events);
}
