#include "tests/unit/fake/guest.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#include "common/loop/exchange.h"
#include "common/loop/loop.h"
#include "common/loop/mux.h"
#include "common/os/io.h"
#include "common/os/system.h"
#include "common/protocol/control.h"
#include "common/text.h"
#include "tests/unit/fake/disk.h"
#include "tests/unit/fake/wait.h"

enum {
    STREAM_LIMIT = 64,
    REQUEST_MS = 60000
};

struct port {
    struct guest *guest;
    struct stream *stream; /* until it is greeted */
    struct buffer greeting;
    struct mux *mux;
};

/* One for each name, kept to the end of the test. All but `ended` is the loop's. */
struct guest {
    char *name;
    int ended;
    struct port ports[CHANNEL_PORT_COUNT];
    char *firewall;
    atomic_bool frozen;
    LIST_ENTRY(guest) sibling;
};

static pthread_mutex_t guests_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, guest) guests;
static atomic_bool busy, engine_is_broken;
static atomic_uint activity_questions;

static struct guest *find(const char *name)
{
    struct guest *guest;
    pthread_mutex_lock(&guests_lock);
    LIST_FOREACH (guest, &guests, sibling)
        if (text_equal(guest->name, name))
            break;
    if (!guest) {
        guest = memory_new(sizeof(*guest));
        *guest = (struct guest){.name = text_copy(name), .ended = system_event_new()};
        LIST_INSERT_HEAD(&guests, guest, sibling);
    }
    pthread_mutex_unlock(&guests_lock);
    return guest;
}

static atomic_bool has_builder;
static const char *_Atomic engine_body = "";

static json_t *answer_call(struct guest *guest, const char *name, const json_t *request)
{
    if (text_equal(name, "identity")) {
        engine_is_broken = false;
        guest->frozen = false;
    }
    if (text_equal(name, "disk-freeze"))
        guest->frozen = json_flag(request, "frozen");
    if (text_equal(name, "disk-open"))
        return json_pack("{sb}", "ready", true);
    if (text_equal(name, "activity")) {
        activity_questions++;
        json_t *features = fake_disk_features();
        if (has_builder)
            json_array_append_new(features, json_string(CHANNEL_BUILDER));
        return json_pack("{sb so*}", "busy", (bool)busy, "features", features);
    }
    if (text_equal(name, CHANNEL_STORAGE_CHECK))
        return fake_disk_check_storage();
    if (!text_equal(name, "firewall"))
        return json_object();
    if (json_at(request, "ruleset")) {
        free(guest->firewall);
        guest->firewall = text_copy(json_text(request, "ruleset"));
    }
    return json_pack("{ss?}", "loaded", guest->firewall);
}

struct call {
    struct guest *guest;
    char name[32];
};

static void on_call(void *context, struct stream *stream, const struct buffer *content)
{
    AUTO_FREE struct call *call = context;
    if (content) {
        json_auto_t *request = json_loads(buffer_text(content), 0, NULL);
        json_auto_t *answer = answer_call(call->guest, call->name, request);
        AUTO_BUFFER struct buffer line = {0};
        control_put(&line, answer);
        stream_write(stream, line.data, line.length);
    }
    stream_release(stream);
}

static void ignore_data(void *stream, const char *data, size_t length)
{
    (void)stream, (void)data, (void)length;
}

static void close_stream(void *stream)
{
    stream_close(stream);
}

static atomic_uint container_lists;

unsigned fake_guests_container_lists(void)
{
    return container_lists;
}

static const struct stream_handler silent = {ignore_data, close_stream, NULL, close_stream};

static void answer_as_engine(void *stream, const char *data, size_t length)
{
    const char *reply = engine_is_broken ? "HTTP/1.0 500 No\r\n\r\n" : "HTTP/1.0 200 OK\r\n\r\n";
    const char *body = engine_body;
    if (memmem(data, length, "/containers/json", strlen("/containers/json")))
        container_lists++;
    stream_write(stream, reply, strlen(reply));
    if (*body)
        stream_write(stream, body, strlen(body));
    stream_finish(stream);
    stream_attach(stream, &silent, stream);
}

static struct {
    const char *_Atomic target;
    struct stream *_Atomic stream;
} held;

static void drop_held(void *context)
{
    (void)context;
    stream_close(held.stream);
    held.stream = NULL;
}

void fake_guests_hold_next(const char *target)
{
    held.target = target;
}

bool fake_guests_hold_stream(void)
{
    return held.stream != NULL;
}

static void write_to_held(void *context)
{
    const struct buffer *bytes = context;
    stream_write(held.stream, bytes->data, bytes->length);
}

void fake_guests_write(struct buffer *bytes)
{
    WAIT_UNTIL(held.stream);
    loop_call(write_to_held, bytes);
    buffer_free(bytes);
}

static void on_opened(void *context, struct stream *stream, const char *target)
{
    static const struct stream_handler engine = {answer_as_engine, close_stream, NULL,
                                                 close_stream};
    const struct port *port = context;
    if (fake_disk_serve(stream, target, &port->guest->frozen))
        return;
    if (text_equal(target, held.target)) {
        static const struct stream_handler holder = {ignore_data, drop_held, NULL, drop_held};
        held.target = NULL;
        held.stream = stream;
        stream_attach(stream, &holder, NULL);
    } else if (text_starts(target, "call ")) {
        struct call *call = memory_new(sizeof(*call));
        call->guest = port->guest;
        text_store(call->name, sizeof(call->name), target + strlen("call "));
        exchange_read(stream, CONTROL_LINE_LIMIT, REQUEST_MS, on_call, call);
    } else if (text_equal(target, "engine")) {
        stream_attach(stream, &engine, stream);
    } else {
        /* A session's command runs for ever, and nothing ever listens. */
        stream_attach(stream, &silent, stream);
    }
}

static void hang_up(void *context)
{
    struct port *port = context;
    stream_close(port->stream);
    mux_free(port->mux);
    buffer_free(&port->greeting);
    *port = (struct port){.guest = port->guest};
}

static void on_lost(void *port, const char *reason)
{
    (void)reason;
    hang_up(port);
}

static void on_greeting(void *context, const char *data, size_t length)
{
    static const struct mux_handler handlers[] = {
        [CHANNEL_CONTROL] = {on_opened, on_lost}, [CHANNEL_EGRESS] = {NULL, on_lost}};
    struct port *port = context;
    buffer_add(&port->greeting, data, length);
    if (!text_ends(buffer_text(&port->greeting), "\n"))
        return;
    AUTO_FREE char *ready = text_format(CHANNEL_READY "%s", strchr(port->greeting.data, ' '));
    stream_write(port->stream, ready, strlen(ready));
    port->mux =
        mux_new(port->stream, NULL, STREAM_LIMIT, &handlers[port - port->guest->ports], port);
    port->stream = NULL;
}

int fake_guest_connect(const char *vm_name, enum channel_port number)
{
    static const struct stream_handler handler = {on_greeting, hang_up, NULL, hang_up};
    struct guest *guest = find(vm_name);
    struct port *port = &guest->ports[number];
    int ends[2];
    if (system_socket_pair(ends) < 0)
        return -1;
    io_set_blocking(ends[0], false);
    hang_up(port);
    port->guest = guest;
    port->stream = stream_from_fd(ends[1]);
    stream_attach(port->stream, &handler, port);
    return ends[0];
}

int fake_guest_watch(const char *vm_name)
{
    const struct guest *guest = find(vm_name);
    pthread_mutex_lock(&guests_lock);
    const int handle = fcntl(guest->ended, F_DUPFD_CLOEXEC, 0);
    pthread_mutex_unlock(&guests_lock);
    return handle;
}

static void end(void *context)
{
    struct guest *guest = context;
    for (size_t i = 0; i < CHANNEL_PORT_COUNT; i++)
        hang_up(&guest->ports[i]);
    pthread_mutex_lock(&guests_lock);
    system_event_raise(guest->ended);
    close(guest->ended);
    guest->ended = system_event_new();
    pthread_mutex_unlock(&guests_lock);
}

void fake_guest_drop_channel(const char *vm_name)
{
    loop_call(hang_up, &find(vm_name)->ports[CHANNEL_CONTROL]);
}

void fake_guest_end(const char *vm_name)
{
    loop_call(end, find(vm_name));
}

struct question {
    struct guest *guest;
    const char *text;
    bool yes;
    struct stream *stream;
    atomic_bool closed;
};

static void search_firewall(void *context)
{
    struct question *question = context;
    question->yes = question->guest->firewall && strstr(question->guest->firewall, question->text);
}

bool fake_guest_firewall_has(const char *vm_name, const char *text)
{
    struct question question = {.guest = find(vm_name), .text = text};
    loop_call(search_firewall, &question);
    return question.yes;
}

static void read_frozen(void *context)
{
    struct question *question = context;
    question->yes = question->guest->frozen;
}

bool fake_guest_disk_is_frozen(const char *vm_name)
{
    struct question question = {.guest = find(vm_name)};
    loop_call(read_frozen, &question);
    return question.yes;
}

static void on_egress_closed(void *context)
{
    struct question *question = context;
    stream_close(question->stream);
    question->closed = true;
}

static void open_to_egress(void *context)
{
    static const struct stream_handler handler = {ignore_data, on_egress_closed, NULL,
                                                  on_egress_closed};
    struct question *question = context;
    struct mux *mux = question->guest->ports[CHANNEL_EGRESS].mux;
    question->yes = mux != NULL;
    if (!mux)
        return;
    question->stream = mux_open(mux, question->text);
    stream_attach(question->stream, &handler, question);
}

void fake_guest_ask_egress(const char *vm_name, const char *target)
{
    struct question question = {.guest = find(vm_name), .text = target};
    loop_call(open_to_egress, &question);
    ck_assert_msg(question.yes, "%s has no egress process", vm_name);
    WAIT_UNTIL(question.closed);
}

void fake_guests_set_busy(bool value)
{
    busy = value;
}

void fake_guests_break_engine(void)
{
    engine_is_broken = true;
}

unsigned fake_guests_activity_questions(void)
{
    return activity_questions;
}

void fake_guests_set_builder(bool value)
{
    has_builder = value;
}

void fake_guests_set_engine_body(const char *text)
{
    engine_body = text;
}
