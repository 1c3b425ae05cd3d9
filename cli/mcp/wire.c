#include "cli/mcp/wire.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/os/io.h"
#include "common/os/system.h"
#include "common/protocol/control.h"
#include "common/text.h"

struct wire_reply {
    json_t *responses;
    bool is_batch;
    unsigned holders;
};

static pthread_mutex_t output_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t reply_lock = PTHREAD_MUTEX_INITIALIZER;
static int broken = -1;

int wire_open(struct error *error)
{
    signal(SIGPIPE, SIG_IGN);
    broken = system_event_new();
    return broken >= 0 ? broken : error_errno(error, "cannot make an event");
}

static void write_message(const json_t *message)
{
    AUTO_BUFFER struct buffer line = {0};
    control_put(&line, message);
    pthread_mutex_lock(&output_lock);
    if (io_write(STDOUT_FILENO, line.data, line.length) < 0)
        system_event_raise(broken);
    pthread_mutex_unlock(&output_lock);
}

json_t *wire_result(json_t *id, json_t *result)
{
    return json_pack("{ss sO so}", "jsonrpc", "2.0", "id", id, "result", result);
}

json_t *wire_error(json_t *id, enum wire_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_vformat(format, arguments);
    va_end(arguments);
    return json_pack("{ss sO* s{si so}}", "jsonrpc", "2.0", "id", id, "error", "code", code,
                     "message", json_printable(text));
}

void wire_notify(const char *method, json_t *params)
{
    json_auto_t *message =
        json_pack("{ss ss so}", "jsonrpc", "2.0", "method", method, "params", params);
    write_message(message);
}

struct wire_reply *wire_reply_new(bool is_batch)
{
    struct wire_reply *reply = memory_new(sizeof(*reply));
    *reply = (struct wire_reply){.responses = json_array(), .is_batch = is_batch, .holders = 1};
    return reply;
}

struct wire_reply *wire_reply_hold(struct wire_reply *reply)
{
    pthread_mutex_lock(&reply_lock);
    reply->holders++;
    pthread_mutex_unlock(&reply_lock);
    return reply;
}

void wire_reply_add(struct wire_reply *reply, json_t *response)
{
    if (!response)
        return;
    pthread_mutex_lock(&reply_lock);
    json_array_append_new(reply->responses, response);
    pthread_mutex_unlock(&reply_lock);
}

void wire_reply_release(struct wire_reply *reply)
{
    pthread_mutex_lock(&reply_lock);
    const bool is_last = --reply->holders == 0;
    pthread_mutex_unlock(&reply_lock);
    if (!is_last)
        return;
    if (json_array_size(reply->responses))
        write_message(reply->is_batch ? reply->responses : json_array_get(reply->responses, 0));
    json_decref(reply->responses);
    free(reply);
}
