/* Hands a request to a session of libfuse, and takes its reply, with no device between. */
#pragma once

#include "share/requests/dispatch.h"
#include "share/requests/fuse.h"

/* Once for each new session. */
int transport_attach(struct fuse_session *session);
/* `reply` may be NULL, to drop it. */
void transport_process(struct fuse_session *session, const struct buffer *request,
                       dispatch_reply *reply, void *context);
