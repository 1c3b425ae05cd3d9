#include "share/requests/freshness.h"

#include <errno.h>
#include <fcntl.h>

#include "common/os/clock.h"
#include "share/changes/queue.h"
#include "share/requests/pause.h"

enum {
    /* By then the guest asks for the size by itself. */
    REFRESH_WAIT_MS = 1100,
    RETRY_MS = 30000,
};

/* The guest's threads that were sent back. Its kernel would hand a second ESTALE to the program. */
static struct {
    pid_t thread;
    int64_t time;
} sent_back[256];

static bool takes_second_try(pid_t thread)
{
    for (size_t i = 0; i < COUNT_OF(sent_back); i++) {
        if (sent_back[i].thread == thread && sent_back[i].time) {
            const bool is_recent = clock_now() - sent_back[i].time < RETRY_MS;
            sent_back[i].time = 0;
            return is_recent;
        }
    }
    return false;
}

static void send_back(fuse_req_t request)
{
    static size_t next;
    next = (next + 1) % COUNT_OF(sent_back);
    sent_back[next].thread = fuse_req_ctx(request)->pid;
    sent_back[next].time = clock_now();
    fuse_reply_err(request, ESTALE);
}

void freshness_note_told(struct node *node)
{
    const bool is_agents = pause_request_is_agents();
    node->has_crossed_replies = !is_agents && !queue_has_done(node->told_in_batch);
    if (is_agents)
        node->told_in_batch = queue_last_sent();
}

/*
 * The guest's kernel takes a size in only when the thread that asked runs again. So a reply to the
 * agent may not count yet, or may come to undo a later one, even in the middle of a read.
 */
static bool is_size_in_doubt(const struct node *node)
{
    return node->has_crossed_replies || !queue_has_done(node->told_in_batch);
}

/* `may_block_agent` is for a request that holds a lock which the refresh needs. */
static bool waits_for_refresh(fuse_req_t request, struct node *node, bool may_block_agent)
{
    if (!pause_is_possible() || !node->has_name)
        return false;
    const struct change refresh = {.kind = REPLAY_REFRESH, .place = {node->parent->id, node->name}};
    pause_until(queue_add_urgent(&refresh), may_block_agent ? node->id : 0, REFRESH_WAIT_MS);
    fuse_reply_none(request);
    return true;
}

bool freshness_delays_open(fuse_req_t request, struct node *node, const struct entry *entry,
                           int flags)
{
    const struct stat *facts = &entry->facts.stat;
    const bool is_emptied = flags & O_TRUNC;
    const bool has_other_size = !is_emptied && facts->st_size != node->told_size;
    const bool has_other_time =
        !is_emptied && node->told_mtime && disk_nanoseconds(facts->st_mtim) != node->told_mtime;
    /* Someone has the file open that was here before, and this open is for its successor. */
    const bool is_replaced = entry->borrows_fd && !node->is_removed;
    if (pause_has_ended())
        return false;
    const bool is_second_try = takes_second_try(fuse_req_ctx(request)->pid);
    if (!is_second_try && (has_other_size || has_other_time || is_replaced)) {
        send_back(request);
        return true;
    }
    /* A file that is mounted by itself has no name that the second try could have looked up. */
    const bool needs_refresh = has_other_size || (!is_emptied && is_size_in_doubt(node));
    return needs_refresh && waits_for_refresh(request, node, false);
}

bool freshness_delays_read(fuse_req_t request, struct node *node, const struct entry *entry,
                           off_t end)
{
    const bool would_be_cut = end >= node->told_size && entry->facts.stat.st_size > node->told_size;
    return would_be_cut && waits_for_refresh(request, node, true);
}
