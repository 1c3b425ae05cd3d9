/* A request's thread waits for an order to be served, and hears its news meanwhile. */
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/os/io.h"
#include "common/os/system.h"
#include "common/text.h"
#include "daemon/vm/internal.h"
#include "daemon/vm/vm.h"

/* News waits in a queue, and is dropped if the waiting thread falls far behind. */
enum {
    NEWS_LIMIT = 1000
};

struct news {
    enum task_news kind;
    char *text;
};

struct delivery {
    struct news *news;
    size_t count;
    bool done;
    int result;
};

struct pursuit {
    struct vm *vm;
    enum vm_goal goal;
    const char *subject;
    int wake_pipe[2];       /* a pipe that holds one byte while `queued` has anything */
    struct delivery queued; /* the loop's */
    struct delivery taken;  /* the waiting thread's */
    struct error failure;
};

static void wake(const struct pursuit *pursuit)
{
    if (!pursuit->queued.count && !pursuit->queued.done)
        io_write(pursuit->wake_pipe[1], "", 1);
}

static void on_news(void *context, enum task_news kind, const char *text)
{
    struct pursuit *pursuit = context;
    struct delivery *queued = &pursuit->queued;
    if (queued->count >= NEWS_LIMIT)
        return;
    wake(pursuit);
    queued->news = memory_resize(queued->news, queued->count + 1, sizeof(*queued->news));
    queued->news[queued->count++] = (struct news){kind, text_copy(text)};
}

static void on_done(void *context, const struct error *error)
{
    struct pursuit *pursuit = context;
    wake(pursuit);
    pursuit->queued.done = true;
    pursuit->queued.result = error ? -1 : 0;
    if (error)
        pursuit->failure = *error;
}

static void place_order(void *context)
{
    struct pursuit *pursuit = context;
    const struct vm_order order = {.goal = pursuit->goal,
                                   .subject = (char *)pursuit->subject,
                                   .news = on_news,
                                   .done = on_done,
                                   .context = pursuit};
    vm_states_order(pursuit->vm, &order);
}

static void take_delivery(void *context)
{
    struct pursuit *pursuit = context;
    char byte;
    if ((pursuit->queued.count || pursuit->queued.done) &&
        read(pursuit->wake_pipe[0], &byte, 1) < 0)
        abort();
    pursuit->taken = pursuit->queued;
    pursuit->queued = (struct delivery){0};
}

static void withdraw_order(void *context)
{
    struct pursuit *pursuit = context;
    vm_states_withdraw(pursuit->vm, pursuit);
    take_delivery(pursuit);
}

static void tell_news(const struct delivery *delivery, const struct task *task)
{
    for (size_t i = 0; i < delivery->count; i++) {
        task_report(task, delivery->news[i].kind, "%s", delivery->news[i].text);
        free(delivery->news[i].text);
    }
    free(delivery->news);
}

static int follow(struct pursuit *pursuit, const struct task *task, struct error *error)
{
    loop_call(place_order, pursuit);
    for (;;) {
        const bool gives_up =
            task_wait(task, pursuit->wake_pipe[0], POLLIN, TASK_FOREVER, error) < 0;
        loop_call(gives_up ? withdraw_order : take_delivery, pursuit);
        tell_news(&pursuit->taken, task);
        if (pursuit->taken.done)
            break;
        if (gives_up)
            return -1;
    }
    if (pursuit->taken.result < 0)
        *error = pursuit->failure;
    return pursuit->taken.result;
}

int vm_pursue_for(struct vm *vm, enum vm_goal goal, const char *subject, const struct task *task,
                  struct error *error)
{
    struct pursuit pursuit = {.vm = vm, .goal = goal, .subject = subject};
    if (system_pipe(pursuit.wake_pipe) < 0)
        return error_errno(error, "yardd cannot wait for the VM");
    const int result = follow(&pursuit, task, error);
    close(pursuit.wake_pipe[0]);
    close(pursuit.wake_pipe[1]);
    return result;
}

int vm_pursue(struct vm *vm, enum vm_goal goal, const struct task *task, struct error *error)
{
    return vm_pursue_for(vm, goal, NULL, task, error);
}
