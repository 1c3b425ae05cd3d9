/* Hands a request to a session of libfuse, and takes its reply, with no device between. */
#pragma once

#include <sys/uio.h>

#include "common/buffer.h"

struct fuse_session;

typedef void transport_reply(void *context, const struct iovec *parts, size_t count);

/* Once for each new session. */
int transport_attach(struct fuse_session *session);
/* `reply` may be NULL, to drop it. */
void transport_process(struct fuse_session *session, const struct buffer *request,
                       transport_reply *reply, void *context);
