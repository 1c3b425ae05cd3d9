#include "share/requests/dispatch.h"

#include <errno.h>

#include "share/changes/watches.h"
#include "share/filter/links.h"
#include "share/filter/moved.h"
#include "share/git/named.h"
#include "share/host/rules.h"
#include "share/requests/bounds.h"
#include "share/requests/operations.h"
#include "share/requests/pretence.h"
#include "share/tree/handles.h"

/* Without a flag for them, locks stay in the guest, and its kernel checks permissions. */
#define WANTED                                                                                     \
    (FUSE_CAP_ASYNC_READ | FUSE_CAP_ASYNC_DIO | FUSE_CAP_ATOMIC_O_TRUNC |                          \
     FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_PARALLEL_DIROPS | FUSE_CAP_READDIRPLUS |                  \
     FUSE_CAP_READDIRPLUS_AUTO)

/* The second has no function that could change a file. */
static struct fuse_session *real, *pretended;

int dispatch_start(const struct share_rules *rules, const char *root, struct error *error)
{
    errno = disk_start(root);
    if (errno)
        return error_errno(error, "cannot enter the shares");
    rules_use(rules);
    moved_start();
    git_forget_names();
    links_forget();
    return 0;
}

static void agree(void *context, struct fuse_conn_info *connection)
{
    (void)context;
    connection->want = connection->capable & WANTED;
    connection->max_write = TRANSFER_LIMIT;
}

static void renew(struct fuse_session **session, struct fuse_lowlevel_ops *operations)
{
    char *arguments[] = {(char *)"yard-share", NULL};
    struct fuse_args options = FUSE_ARGS_INIT(1, arguments);
    if (*session)
        fuse_session_destroy(*session);
    operations->init = agree;
    *session = fuse_session_new(&options, operations, sizeof(*operations), NULL);
    fuse_opt_free_args(&options);
    if (*session && transport_attach(*session) < 0) {
        fuse_session_destroy(*session);
        *session = NULL;
    }
}

static void start_over(const struct buffer *request)
{
    handles_clear();
    nodes_start(watches_drop);
    queue_clear();
    struct fuse_lowlevel_ops operations = {0}, pretences = {0};
    attributes_fill(&operations);
    content_fill(&operations);
    creation_fill(&operations);
    listing_fill(&operations);
    names_fill(&operations);
    pretence_fill(&pretences);
    renew(&real, &operations);
    renew(&pretended, &pretences);
    if (pretended)
        transport_process(pretended, request, NULL, NULL);
}

static bool is_agents(uint32_t group)
{
    return group >= REPLAY_FIRST_GROUP && group <= REPLAY_PLAIN_GROUP;
}

static struct fuse_session *choose_session(const struct request_summary *summary)
{
    if (!is_agents(summary->group) || summary->group == REPLAY_PLAIN_GROUP ||
        !summary->may_be_pretended)
        return real;
    /* The batch is over if the agent has been started again, but its last call may still come. */
    static const struct change none = {.kind = REPLAY_END};
    const struct change *change = queue_in_progress(summary->group - REPLAY_FIRST_GROUP);
    pretence_follow(change ? change : &none);
    return pretended;
}

static void refuse(const struct request_summary *summary, int failure, transport_reply *reply,
                   void *context)
{
    AUTO_BUFFER struct buffer bytes = {0};
    bounds_put_refusal(&bytes, summary->unique, failure);
    if (summary->has_reply)
        reply(context, &(struct iovec){bytes.data, bytes.length}, 1);
}

bool dispatch_request(const struct buffer *request, struct pause *pause, transport_reply *reply,
                      void *context)
{
    struct request_summary summary;
    int failure = bounds_check(request, &summary);
    if (!failure && summary.is_start)
        start_over(request);
    if (!failure && (!real || !pretended))
        failure = EIO;
    if (failure) {
        refuse(&summary, failure, reply, context);
        return true;
    }
    pause_begin_request(pause, is_agents(summary.group));
    transport_process(choose_session(&summary), request, summary.has_reply ? reply : NULL, context);
    watches_end_request();
    *pause = pause_of_request();
    return !pause->batch;
}
