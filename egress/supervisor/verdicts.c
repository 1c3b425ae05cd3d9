#include "egress/supervisor/verdicts.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "common/loop/loop.h"
#include "egress/supervisor/supervisor.h"

enum {
    BATCH_MS = 100
};

struct note {
    struct endpoint endpoint;
    enum policy_verdict verdict;
    struct judged_address judged;
    uint32_t count;
    TAILQ_ENTRY(note) sibling;
};

/* The most recent is last. */
static TAILQ_HEAD(, note) notes = TAILQ_HEAD_INITIALIZER(notes);
static size_t note_count;
static struct timer *batch;

static void take_out(struct note *note)
{
    TAILQ_REMOVE(&notes, note, sibling);
    note_count--;
}

void verdicts_flush(void)
{
    for (struct note *note = TAILQ_FIRST(&notes), *next; note; note = next) {
        next = TAILQ_NEXT(note, sibling);
        supervisor_send(&(struct egress_message){.type = EGRESS_LOG,
                                                 .endpoint = note->endpoint,
                                                 .verdict = note->verdict,
                                                 .judged = note->judged,
                                                 .number = note->count});
        free(note);
    }
    TAILQ_INIT(&notes);
    note_count = 0;
}

static void on_batch_due(void *context)
{
    (void)context;
    if (supervisor_is_behind())
        timer_set(batch, BATCH_MS);
    else
        verdicts_flush();
}

static struct note *find(const struct endpoint *endpoint, enum policy_verdict verdict)
{
    struct note *note;
    TAILQ_FOREACH (note, &notes, sibling)
        if (note->verdict == verdict && endpoint_equal(&note->endpoint, endpoint))
            return note;
    return NULL;
}

void verdicts_note(const struct endpoint *endpoint, enum policy_verdict verdict)
{
    verdicts_note_at(endpoint, &(struct judged_address){0}, verdict);
}

void verdicts_note_at(const struct endpoint *endpoint, const struct judged_address *judged,
                      enum policy_verdict verdict)
{
    if (!batch)
        batch = timer_new(on_batch_due, NULL);
    if (note_count == 0)
        timer_set(batch, BATCH_MS);
    struct note *note = find(endpoint, verdict);
    const uint32_t earlier = note ? note->count : 0;
    /* The log itself would drop the oldest too. */
    if (!note && note_count == EGRESS_LOG_LIMIT)
        note = TAILQ_FIRST(&notes);
    if (note)
        take_out(note);
    else
        note = memory_new(sizeof(*note));
    *note = (struct note){.endpoint = *endpoint, .verdict = verdict, .count = earlier + 1};
    note->judged = *judged;
    TAILQ_INSERT_TAIL(&notes, note, sibling);
    note_count++;
}
