#include "daemon/engine/review_queue.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "common/memory.h"

struct turn {
    struct queue *queue;
    loop_function *work, *done;
    void *context;
    STAILQ_ENTRY(turn) next;
};

/* It exists while its VM has a review under way. */
struct queue {
    const void *vm;
    unsigned running;
    STAILQ_HEAD(, turn) waiting;
    LIST_ENTRY(queue) sibling;
};

static LIST_HEAD(, queue) queues;

static struct queue *obtain_queue(const void *vm)
{
    struct queue *queue;
    LIST_FOREACH (queue, &queues, sibling)
        if (queue->vm == vm)
            return queue;
    queue = memory_new(sizeof(*queue));
    queue->vm = vm;
    STAILQ_INIT(&queue->waiting);
    LIST_INSERT_HEAD(&queues, queue, sibling);
    return queue;
}

static void run_turn(void *context)
{
    const struct turn *turn = context;
    turn->work(turn->context);
}

static void on_turn_over(void *context);

static void start_next(struct queue *queue)
{
    struct turn *turn = STAILQ_FIRST(&queue->waiting);
    if (!turn || queue->running == REVIEW_QUEUE_THREADS)
        return;
    STAILQ_REMOVE_HEAD(&queue->waiting, next);
    queue->running++;
    loop_job(run_turn, on_turn_over, turn);
}

static void on_turn_over(void *context)
{
    AUTO_FREE struct turn *turn = context;
    struct queue *queue = turn->queue;
    queue->running--;
    start_next(queue);
    if (queue->running == 0) {
        LIST_REMOVE(queue, sibling);
        free(queue);
    }
    turn->done(turn->context);
}

void review_queue_add(const void *vm, loop_function *work, loop_function *done, void *context)
{
    LOOP_ASSERT_ON_THREAD();
    struct queue *queue = obtain_queue(vm);
    struct turn *turn = memory_new(sizeof(*turn));
    *turn = (struct turn){.queue = queue, .work = work, .done = done, .context = context};
    STAILQ_INSERT_TAIL(&queue->waiting, turn, next);
    start_next(queue);
}
