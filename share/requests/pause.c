#include "share/requests/pause.h"

#include <sys/param.h>

#include "common/memory.h"
#include "common/os/clock.h"
#include "share/changes/queue.h"

enum {
    /* For the guest to take in a reply. Its agent may then be stuck behind the paused request. */
    TAKE_IN_MS = 50
};

static struct pause asked;
static bool has_ended, is_from_agent;

/* The latest nodes whose attributes the agent was given. */
static struct {
    uint64_t node;
    int64_t time;
} told[REPLAY_BATCH_LIMIT];

void pause_begin_request(const struct pause *earlier, bool is_agents)
{
    asked = (struct pause){0};
    has_ended = earlier->batch != 0;
    is_from_agent = is_agents;
}

struct pause pause_of_request(void)
{
    return asked;
}

bool pause_is_over(struct pause *pause)
{
    for (size_t i = 0; i < COUNT_OF(told) && pause->node; i++)
        if (told[i].node == pause->node && told[i].time >= pause->began)
            pause->deadline = MIN(pause->deadline, told[i].time + TAKE_IN_MS);
    return queue_has_done(pause->batch) || clock_now() >= pause->deadline;
}

bool pause_is_possible(void)
{
    return !has_ended && !is_from_agent && queue_has_agent();
}

bool pause_has_ended(void)
{
    return has_ended;
}

bool pause_request_is_agents(void)
{
    return is_from_agent;
}

void pause_until(uint64_t batch, uint64_t node, int longest_ms)
{
    const int64_t now = clock_now();
    asked = (struct pause){batch, now + longest_ms, node, now};
}

void pause_note_told(uint64_t node)
{
    static size_t next;
    if (!is_from_agent)
        return;
    next = (next + 1) % COUNT_OF(told);
    told[next].node = node;
    told[next].time = clock_now();
}
