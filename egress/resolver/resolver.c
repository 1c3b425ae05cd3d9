#include "egress/resolver/resolver.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "common/loop/flow.h"
#include "common/text.h"
#include "egress/supervisor/supervisor.h"

enum {
    /* Names never take the last slots, so that slow ones do not hold up a dial to an address. */
    SLOTS_FOR_NAMES = RESOLVER_THREADS - 2
};

/* One question to the resolver process, and all who wait for it. */
struct question {
    struct resolver_request request;
    bool is_address, sent;
    TAILQ_HEAD(, resolver_query) queries;
    TAILQ_ENTRY(question) sibling;
};

struct resolver_query {
    struct question *question;
    resolver_done *done;
    void *context;
    TAILQ_ENTRY(resolver_query) sibling;
};

TAILQ_HEAD(questions, question);
static struct questions waiting = TAILQ_HEAD_INITIALIZER(waiting);
static struct question *slots[RESOLVER_THREADS];
static struct flow *process;
static bool process_requested;

static void send_waiting(void);

/* The question is in no list or slot any more. A callee may cancel other queries. */
static void conclude(struct question *question, const struct resolver_answer *answer)
{
    struct resolver_query *query;
    while ((query = TAILQ_FIRST(&question->queries))) {
        TAILQ_REMOVE(&question->queries, query, sibling);
        query->done(query->context, answer);
        free(query);
    }
    free(question);
}

static void fail_all(struct questions *questions)
{
    const struct resolver_answer failure = {.code = DNS_FAILED};
    struct question *question;
    /* Marked as sent, none is freed by a cancellation while an earlier one is concluded. */
    TAILQ_FOREACH (question, questions, sibling)
        question->sent = true;
    for (struct question *next = TAILQ_FIRST(questions); next;) {
        question = next;
        next = TAILQ_NEXT(question, sibling);
        conclude(question, &failure);
    }
}

static bool on_reply(void *context, const char *data, size_t length)
{
    (void)context;
    struct resolver_reply reply;
    if (length < sizeof(reply))
        return false;
    memcpy(&reply, data, sizeof(reply));
    if (reply.slot >= RESOLVER_THREADS || !slots[reply.slot])
        return false;
    if (reply.code > DNS_NO_SUCH_NAME || reply.addresses.count > RESOLVER_ADDRESS_LIMIT)
        return false;
    const struct resolver_answer answer = {.code = reply.code,
                                           .addresses = reply.addresses,
                                           .records = data + sizeof(reply),
                                           .records_length = length - sizeof(reply)};
    struct question *question = slots[reply.slot];
    slots[reply.slot] = NULL;
    conclude(question, &answer);
    send_waiting();
    return true;
}

static void on_process_gone(void *context)
{
    (void)context;
    struct questions lost = TAILQ_HEAD_INITIALIZER(lost);
    process = NULL;
    for (size_t i = 0; i < RESOLVER_THREADS; i++) {
        if (slots[i])
            TAILQ_INSERT_TAIL(&lost, slots[i], sibling);
        slots[i] = NULL;
    }
    fail_all(&lost);
    send_waiting();
}

static void on_process(void *context, bool yes, int fd)
{
    static const struct flow_handler handler = {on_reply, on_process_gone};
    (void)context, (void)yes;
    process_requested = false;
    if (fd >= 0) {
        process = flow_new(stream_from_fd(fd), &handler, NULL);
        send_waiting();
        return;
    }
    struct questions refused = TAILQ_HEAD_INITIALIZER(refused);
    TAILQ_CONCAT(&refused, &waiting, sibling);
    fail_all(&refused);
}

static void send_waiting(void)
{
    if (!process && !process_requested && !TAILQ_EMPTY(&waiting)) {
        process_requested = true;
        supervisor_ask(EGRESS_ASK_RESOLVER, NULL, on_process, NULL);
    }
    for (uint32_t slot = 0; process && slot < RESOLVER_THREADS; slot++) {
        struct question *question = TAILQ_FIRST(&waiting);
        if (!question || (slot >= SLOTS_FOR_NAMES && !question->is_address))
            return;
        if (slots[slot])
            continue;
        TAILQ_REMOVE(&waiting, question, sibling);
        slots[slot] = question;
        question->sent = true;
        question->request.slot = slot;
        flow_send(process, &question->request, sizeof(question->request));
    }
}

static bool asks(const struct question *question, uint16_t type, const char *host)
{
    return question && question->request.type == type && text_equal(question->request.host, host);
}

static struct question *find_or_add(uint16_t type, const char *host)
{
    for (size_t i = 0; i < RESOLVER_THREADS; i++)
        if (asks(slots[i], type, host))
            return slots[i];
    struct question *question;
    TAILQ_FOREACH (question, &waiting, sibling)
        if (asks(question, type, host))
            return question;

    struct address address;
    question = memory_new(sizeof(*question));
    question->request.type = type;
    text_store(question->request.host, sizeof(question->request.host), host);
    question->is_address = address_parse(host, &address);
    TAILQ_INIT(&question->queries);
    if (question->is_address)
        TAILQ_INSERT_HEAD(&waiting, question, sibling);
    else
        TAILQ_INSERT_TAIL(&waiting, question, sibling);
    return question;
}

struct resolver_query *resolver_ask(uint16_t type, const char *host, resolver_done *done,
                                    void *context)
{
    struct resolver_query *query = memory_new(sizeof(*query));
    *query = (struct resolver_query){
        .question = find_or_add(type, host), .done = done, .context = context};
    TAILQ_INSERT_TAIL(&query->question->queries, query, sibling);
    send_waiting();
    return query;
}

void resolver_cancel(struct resolver_query *query)
{
    if (!query)
        return;
    struct question *question = query->question;
    TAILQ_REMOVE(&question->queries, query, sibling);
    free(query);
    if (question->sent || !TAILQ_EMPTY(&question->queries))
        return;
    TAILQ_REMOVE(&waiting, question, sibling);
    free(question);
}
