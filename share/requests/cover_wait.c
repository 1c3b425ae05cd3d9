#include "share/requests/cover_wait.h"

#include <errno.h>

#include "common/os/clock.h"
#include "common/os/path.h"
#include "common/text.h"
#include "share/changes/queue.h"
#include "share/changes/watches.h"
#include "share/filter/checkouts.h"
#include "share/host/rules.h"
#include "share/requests/pause.h"

enum {
    WAIT_MS = 20000,
    /* A container that was started before the mount never gets it, and must not wait each time. */
    COVER_AGAIN_MS = 5000,
};

static struct {
    uint64_t node, batch;
    int64_t asked_at;
} cover_requests[16];

/* The batch in which the agent mounts that cover. */
static uint64_t ask_for_cover(const struct node *node, char *path)
{
    static size_t next;
    for (size_t i = 0; i < COUNT_OF(cover_requests); i++)
        if (cover_requests[i].node == node->id &&
            clock_now() - cover_requests[i].asked_at < COVER_AGAIN_MS)
            return cover_requests[i].batch;
    next = (next + 1) % COUNT_OF(cover_requests);
    cover_requests[next].node = node->id;
    cover_requests[next].asked_at = clock_now();
    cover_requests[next].batch =
        queue_add_urgent(&(struct change){.kind = REPLAY_COVER, .path = path});
    return cover_requests[next].batch;
}

bool cover_wait_delays_attributes(fuse_req_t request, const struct node *node, char *path)
{
    if (pause_has_ended()) {
        fuse_reply_err(request, ESTALE);
        return true;
    }
    const uint64_t batch = pause_is_possible() ? ask_for_cover(node, path) : 0;
    if (queue_has_done(batch))
        return false;
    pause_until(batch, 0, WAIT_MS);
    fuse_reply_none(request);
    return true;
}

bool cover_wait_delays_removal(fuse_req_t request, const struct entry *entry)
{
    if (!rules_given()->guest_only.count || !text_equal(path_name(entry->path), ".git"))
        return false;
    AUTO_FREE char *checkout = path_parent(entry->path);
    if (!pause_is_possible() || !checkout_is_other(checkout))
        return false;
    pause_until(watches_queue_covers(checkout, false), 0, WAIT_MS);
    fuse_reply_none(request);
    return true;
}
