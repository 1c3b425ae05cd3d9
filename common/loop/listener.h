/* Accepts connections on a listening socket. */
#pragma once

struct listener;

/* Owns `fd`. `accepted` owns each non-blocking connection. */
struct listener *listener_new(int fd, void (*accepted)(void *context, int fd), void *context);
/* Clients wait in the backlog until it resumes. Only `accepted` may pause it. */
void listener_pause(struct listener *listener);
void listener_resume(struct listener *listener);
/* Accepts NULL. */
void listener_free(struct listener *listener);
