#include "egress/supervisor/supervisor.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/loop/loop.h"
#include "common/loop/stream.h"

struct supervisor_question {
    supervisor_answer *answer; /* NULL once cancelled */
    void *context;
    STAILQ_ENTRY(supervisor_question) next;
};

static struct stream *yardd;
static struct buffer input;
static supervisor_order *on_order;
static STAILQ_HEAD(, supervisor_question) questions = STAILQ_HEAD_INITIALIZER(questions);

static int receive_descriptor(void)
{
    char byte;
    struct iovec part = {&byte, 1};
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {.bytes = {0}};
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof(control)};
    int fd = -1;
    const ssize_t count = recvmsg(EGRESS_DESCRIPTORS_FD, &message, MSG_DONTWAIT);
    if (count == 1 && control.header.cmsg_type == SCM_RIGHTS)
        memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
    return fd;
}

static void answer_oldest(bool yes, int fd)
{
    AUTO_FREE struct supervisor_question *question = STAILQ_FIRST(&questions);
    if (question)
        STAILQ_REMOVE_HEAD(&questions, next);
    if (question && question->answer)
        question->answer(question->context, yes, fd);
    else
        memory_close_at(&fd);
}

static void on_closed(void *context)
{
    (void)context;
    stream_pause(yardd, true);
    uv_stop(loop_get());
}

/* Gives whether there may be another. */
static bool take_order(void)
{
    AUTO_EGRESS_RULES struct egress_rules rules = {0};
    struct egress_message order;
    struct error error;
    const int found = egress_message_take(&input, &order, &rules, &error);
    if (found < 0) {
        fprintf(stderr, "it cannot follow yardd: %s\n", error.message);
        on_closed(NULL);
    }
    if (found <= 0)
        return false;
    const int fd = order.has_descriptor ? receive_descriptor() : -1;
    if (order.type == EGRESS_ANSWER)
        answer_oldest(order.yes, fd);
    else
        on_order(&order, fd);
    return true;
}

static void on_data(void *context, const char *data, size_t length)
{
    (void)context;
    buffer_add(&input, data, length);
    while (take_order())
        continue;
}

void supervisor_open(supervisor_order *carry_out)
{
    static const struct stream_handler handler = {on_data, on_closed, NULL, on_closed};
    on_order = carry_out;
    yardd = stream_from_fd(EGRESS_MESSAGES_FD);
    stream_attach(yardd, &handler, NULL);
}

void supervisor_send(const struct egress_message *message)
{
    if (!yardd)
        return;
    AUTO_BUFFER struct buffer line = {0};
    egress_message_put(&line, message);
    stream_write(yardd, line.data, line.length);
}

bool supervisor_is_behind(void)
{
    return yardd && !stream_is_flushed(yardd);
}

struct supervisor_question *supervisor_ask(enum egress_message_type type,
                                           const struct endpoint *endpoint,
                                           supervisor_answer *answer, void *context)
{
    struct egress_message message = {.type = type};
    if (endpoint)
        message.endpoint = *endpoint;
    supervisor_send(&message);
    struct supervisor_question *question = memory_new(sizeof(*question));
    *question = (struct supervisor_question){.answer = answer, .context = context};
    STAILQ_INSERT_TAIL(&questions, question, next);
    return question;
}

void supervisor_cancel(struct supervisor_question *question)
{
    if (question)
        question->answer = NULL;
}
