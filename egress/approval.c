#include "egress/approval.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "egress/supervisor/supervisor.h"

struct approval_wait {
    struct question *question;
    approval_answer *answer;
    void *context;
    LIST_ENTRY(approval_wait) sibling;
};

struct question {
    LIST_HEAD(, approval_wait) waits;
    uint32_t count; /* 0 if the place is free */
    struct endpoint endpoint;
};

static struct question questions[EGRESS_QUESTION_LIMIT];

static struct question *find(const struct endpoint *endpoint)
{
    for (size_t i = 0; i < COUNT_OF(questions); i++)
        if (questions[i].count && endpoint_equal(&questions[i].endpoint, endpoint))
            return &questions[i];
    return NULL;
}

static struct question *find_free(void)
{
    for (size_t i = 0; i < COUNT_OF(questions); i++)
        if (!questions[i].count)
            return &questions[i];
    return NULL;
}

static void tell_yardd(const struct question *question)
{
    supervisor_send(&(struct egress_message){
        .type = EGRESS_WAITING, .endpoint = question->endpoint, .number = question->count});
}

struct approval_wait *approval_ask(const struct endpoint *endpoint, approval_answer *answer,
                                   void *context)
{
    struct question *question = find(endpoint);
    if (!question)
        question = find_free();
    if (!question || question->count == EGRESS_WAITER_LIMIT)
        return NULL;
    struct approval_wait *wait = memory_new(sizeof(*wait));
    *wait = (struct approval_wait){.question = question, .answer = answer, .context = context};
    LIST_INSERT_HEAD(&question->waits, wait, sibling);
    question->endpoint = *endpoint;
    question->count++;
    tell_yardd(question);
    return wait;
}

void approval_cancel(struct approval_wait *wait)
{
    if (!wait)
        return;
    LIST_REMOVE(wait, sibling);
    wait->question->count--;
    tell_yardd(wait->question);
    free(wait);
}

void approval_decide(const struct endpoint *endpoint, enum policy_verdict verdict)
{
    struct question *question = find(endpoint);
    if (!question)
        return;
    struct approval_wait *wait = LIST_FIRST(&question->waits);
    *question = (struct question){.endpoint = *endpoint};
    /* One may have come while the answer was on its way, and stand in yardd's queue again. */
    tell_yardd(question);
    for (struct approval_wait *next; wait; wait = next) {
        next = LIST_NEXT(wait, sibling);
        wait->answer(wait->context, verdict);
        free(wait);
    }
}
