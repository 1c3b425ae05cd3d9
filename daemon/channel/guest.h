/*
 * Talks to a guest from a job's thread. Every call blocks, and gives up when the task is cancelled.
 * If the task needs the guest's process, time-outs stretch while that works; see patience.h.
 */
#pragma once

#include "common/buffer.h"
#include "common/os/task.h"
#include "daemon/channel/agent_connection.h"

enum {
    GUEST_CALL_MS = 120000
};

struct guest {
    struct agent_connection *agent;
    const struct task *task;
    int timeout_ms; /* for each call */
};

/* Waits for the agent. */
int guest_await(const struct guest *guest, int timeout_ms, struct error *error);

/* Takes over `request`, which may be NULL. `result` may be NULL. */
int guest_call(const struct guest *guest, const char *name, json_t *request, json_t **result,
               struct error *error);
/* The same in two steps, so that calls can overlap. The first gives a descriptor for the second. */
int guest_call_begin(const struct guest *guest, const char *name, json_t *request,
                     struct error *error);
int guest_call_end(const struct guest *guest, int fd, json_t **result, struct error *error);
/* Opens a stream that the agent answers with one line and keeps open. Gives its descriptor. */
int guest_hold_begin(const struct guest *guest, const char *target, struct error *error);

/* A blocking socket that is a session's stream, or -1. */
int guest_open_session(const struct guest *guest, struct error *error);
/* The same, with its first frames already on their way. */
int guest_open_session_with(const struct guest *guest, const struct buffer *frames,
                            struct error *error);

/* One request to podman. Gives the HTTP status, or -1. `body` may be NULL; so may `*reply` be. */
int guest_engine(const struct guest *guest, const char *method, const char *url, const char *body,
                 json_t **reply, struct error *error);
/* The same in two steps. If the first gives -1, the second does too and keeps its error. */
int guest_engine_begin(const struct guest *guest, const char *method, const char *url,
                       const char *body, struct error *error);
int guest_engine_end(const struct guest *guest, int fd, json_t **reply, struct error *error);
/*
 * In place of the second step, for a reply that goes on: reads only until its head is over. Gives
 * the status, or -1. `body` gets what has come of the body, and the rest is left in `fd`.
 */
int guest_engine_await_head(const struct guest *guest, int fd, struct buffer *body,
                            struct error *error);
