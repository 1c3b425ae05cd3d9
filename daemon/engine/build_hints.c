#include "daemon/engine/build_hints.h"

#include <string.h>
#include <sys/param.h>

#include "common/http/engine_url.h"
#include "common/net/refusal_notes.h"
#include "common/os/clock.h"
#include "common/text.h"
#include "daemon/job/refusals.h"

enum {
    QUESTION_LIMIT = 20
};

void build_hints_stop(struct build_hints *hints)
{
    if (!hints->stream)
        return;
    stream_close(hints->stream);
    hints->stream = NULL;
    buffer_free(&hints->question);
    hints->ended(hints->context);
}

static void send_notes(const struct build_hints *hints)
{
    json_auto_t *log = refusals_log(hints->connections, hints->since);
    AUTO_TEXT_LIST struct text_list notes = {0};
    refusal_notes_add(&notes, log);
    for (size_t i = 0; i < notes.count; i++) {
        stream_write(hints->asker, "\n", 1);
        stream_write(hints->asker, notes.items[i], strlen(notes.items[i]));
    }
    stream_release(hints->asker);
}

static void answer(void *context)
{
    struct build_hints *hints = context;
    if (hints->asker)
        send_notes(hints);
    hints->ended(hints->context);
}

static void on_data(void *context, const char *data, size_t length)
{
    struct build_hints *hints = context;
    if (hints->question.length + length > QUESTION_LIMIT)
        build_hints_stop(hints);
    else
        buffer_add(&hints->question, data, length);
}

static void on_end(void *context)
{
    struct build_hints *hints = context;
    uint64_t age_ms;
    if (!text_to_number(buffer_text(&hints->question), INT32_MAX, &age_ms)) {
        build_hints_stop(hints);
        return;
    }
    buffer_free(&hints->question);
    hints->since = MAX(hints->since, clock_wall() - (int64_t)age_ms);
    hints->asker = hints->stream;
    hints->stream = NULL;
    egress_process_flush_log(hints->connections->egress, answer, hints);
}

static void on_broken(void *context)
{
    struct build_hints *hints = context;
    stream_close(hints->asker);
    hints->asker = NULL;
    build_hints_stop(hints);
}

bool build_hints_start(struct build_hints *hints, struct agent_connection *agent)
{
    static const struct stream_handler handler = {on_data, on_end, NULL, on_broken};
    static const char request[] = "POST " ENGINE_REFUSALS_PATH " HTTP/1.0\r\n\r\n";
    hints->stream = agent_connection_open(agent, "engine");
    if (!hints->stream)
        return false;
    hints->since = clock_wall();
    stream_attach(hints->stream, &handler, hints);
    stream_write(hints->stream, request, strlen(request));
    return true;
}
