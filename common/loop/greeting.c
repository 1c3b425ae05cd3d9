#include "common/loop/greeting.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/digest.h"
#include "common/loop/loop.h"
#include "common/protocol/channel.h"
#include "common/text.h"

enum {
    RETRY_MS = 100,
    RETRY_DOUBLINGS = 4,
    FIRST_WAIT_MS = 3000,
    WAIT_STEP_MS = 500,
    LONGEST_WAIT_MS = 30000,
    LEFTOVER_LIMIT = 256 * 1024,
};

struct greeting {
    struct stream *stream;
    struct buffer input;
    char *answer;
    struct timer *deadline;
    const struct greeting_handler *handler;
    void *context;
};

void greeting_cancel(struct greeting *greeting)
{
    if (!greeting)
        return;
    stream_close(greeting->stream);
    timer_free(greeting->deadline);
    buffer_free(&greeting->input);
    free(greeting->answer);
    free(greeting);
}

static void give_up(struct greeting *greeting, loop_function *report)
{
    void *context = greeting->context;
    greeting_cancel(greeting);
    report(context);
}

static void on_failure(void *context)
{
    struct greeting *greeting = context;
    give_up(greeting, greeting->handler->failed);
}

static void on_deadline(void *context)
{
    struct greeting *greeting = context;
    give_up(greeting, greeting->handler->unanswered);
}

static void succeed(struct greeting *greeting)
{
    const struct greeting_handler *handler = greeting->handler;
    void *context = greeting->context;
    struct stream *stream = greeting->stream;
    AUTO_BUFFER struct buffer early = greeting->input;
    greeting->stream = NULL;
    greeting->input = (struct buffer){0};
    greeting_cancel(greeting);
    handler->answered(context, stream, &early);
}

static void on_data(void *context, const char *data, size_t length)
{
    struct greeting *greeting = context;
    struct buffer *input = &greeting->input;
    const size_t answer_length = strlen(greeting->answer);
    /* Only the new bytes are searched, so that a trickle of them costs no more than a flood. */
    const size_t searched = input->length - MIN(input->length, answer_length);
    buffer_add(input, data, length);
    const char *found =
        memmem(input->data + searched, input->length - searched, greeting->answer, answer_length);
    if (found) {
        buffer_drop(input, (size_t)(found - input->data) + answer_length);
        succeed(greeting);
    } else if (input->length > LEFTOVER_LIMIT) {
        on_failure(greeting);
    }
}

struct greeting *greeting_start(int fd, unsigned unanswered, const struct greeting_handler *handler,
                                void *context)
{
    static const struct stream_handler stream_handler = {on_data, on_failure, NULL, on_failure};
    const struct digest_text nonce = digest_random(16);
    struct greeting *greeting = memory_new(sizeof(*greeting));
    *greeting = (struct greeting){
        .stream = stream_from_fd(fd),
        .answer = text_format(CHANNEL_READY " %d %s\n", CHANNEL_VERSION, nonce.text),
        .deadline = timer_new(on_deadline, greeting),
        .handler = handler,
        .context = context,
    };
    AUTO_FREE char *hello = text_format(CHANNEL_HELLO " %d %s\n", CHANNEL_VERSION, nonce.text);
    stream_attach(greeting->stream, &stream_handler, greeting);
    stream_write(greeting->stream, hello, strlen(hello));
    /* A slow guest would never get its answer in, if each greeting were given up equally soon. */
    const uint64_t wait = FIRST_WAIT_MS + (uint64_t)unanswered * WAIT_STEP_MS;
    timer_set(greeting->deadline, MIN(wait, LONGEST_WAIT_MS));
    return greeting;
}

uint64_t greeting_retry_ms(unsigned failures)
{
    return (uint64_t)RETRY_MS << MIN(failures, RETRY_DOUBLINGS);
}
