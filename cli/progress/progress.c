#include "cli/progress/progress.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "cli/output.h"
#include "cli/progress/pace.h"
#include "common/os/clock.h"
#include "common/os/system.h"
#include "common/text.h"

enum {
    TICK_MS = 200,
    /* To the user, requests that follow each other this closely are one wait. */
    SAME_WAIT_MS = 50,
};

const struct task progress_task = {.cancel_fd = -1, .report = progress_tell};

static pthread_mutex_t pace_lock = PTHREAD_MUTEX_INITIALIZER;
static struct pace pace;

static unsigned depth;
static int64_t last_end;
static pthread_t ticker;
static int stop_event = -1; /* open while the ticker runs */

bool progress_is_wanted(void)
{
    const char *value = getenv("YARD_PROGRESS");
    return !text_equal(value, "0") && !text_equal(value, "false");
}

static void show_if_due(void)
{
    AUTO_FREE char *line = pace_take_line(&pace, clock_now());
    if (line)
        output_progress(line, pace.in_place);
}

static void *tick(void *context)
{
    (void)context;
    struct error ignored;
    while (task_wait(NULL, stop_event, POLLIN, TICK_MS, &ignored) == 0) {
        pthread_mutex_lock(&pace_lock);
        show_if_due();
        pthread_mutex_unlock(&pace_lock);
    }
    return NULL;
}

/* It takes no signal, so that a reader of stderr that has left cannot end the work. */
static void start_ticker(void)
{
    stop_event = system_event_new();
    if (stop_event < 0)
        return;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&ticker, NULL, tick, NULL) != 0)
        memory_close_at(&stop_event);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void progress_begin(const char *stage)
{
    if (depth++ > 0)
        return;
    const int64_t now = clock_now();
    if (!last_end || now - last_end > SAME_WAIT_MS)
        pace = pace_begin(output_can_redraw(), now);
    pace_set_stage(&pace, stage, now);
    if (progress_is_wanted())
        start_ticker();
}

void progress_end(void)
{
    if (--depth > 0)
        return;
    if (stop_event >= 0) {
        system_event_raise(stop_event);
        pthread_join(ticker, NULL);
        memory_close_at(&stop_event);
    }
    output_end_progress();
    last_end = clock_now();
}

void progress_set_stage(const char *stage)
{
    pthread_mutex_lock(&pace_lock);
    pace_set_stage(&pace, stage, clock_now());
    pthread_mutex_unlock(&pace_lock);
}

static void show_detail(const char *text)
{
    pthread_mutex_lock(&pace_lock);
    pace_set_detail(&pace, text);
    if (depth > 0 && pace.in_place && pace.shown)
        show_if_due();
    else
        output_detail(text);
    pthread_mutex_unlock(&pace_lock);
}

void progress_tell(void *context, enum task_news news, const char *text)
{
    (void)context;
    if (news == TASK_STEP || news == TASK_PROGRESS)
        progress_set_stage(text);
    if (news == TASK_STEP)
        output_step("%s", text);
    else if (news == TASK_DETAIL)
        show_detail(text);
    else if (news == TASK_NOTICE)
        output_notice("%s", text);
}
