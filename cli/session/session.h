/* The CLI's end of a session: a command in the guest, joined to descriptors here. */
#pragma once

#include "common/buffer.h"
#include "common/json.h"
#include "common/os/meter.h"
#include "common/protocol/session.h"

struct session {
    int fd;
    struct buffer opening; /* arguments, variables and folder, as frames */
    uint32_t flags;        /* session_flag bits */
    int input;             /* -1 for none */
    int output, errors;
    struct buffer *captured; /* if set, takes the output in place of `output`, up to 1 MiB */
    bool tame_errors;        /* escape what the guest writes to `errors` */
    bool captures_errors;    /* `captured` takes those too */
    bool tells_of_ending;    /* yardd says what it does after the command, as for a run */
    struct meter *meter;     /* if set, counts the input and the output */
};

/*
 * Asks yardd for a session, with the standard streams. Takes over `fields`. Gives the result or
 * NULL.
 */
json_t *session_open(struct session *session, const char *operation, json_t *fields,
                     struct error *error);
/* The same, without printing yardd's news. */
json_t *session_open_quietly(struct session *session, const char *operation, json_t *fields,
                             struct error *error);
void session_add_arguments(struct session *session, const char *const *arguments);
void session_add_variable(struct session *session, const char *name, const char *value);
/* Runs the command, and ends the session. Gives the command's status, or -1. */
int session_run(struct session *session, struct error *error);
/* Writes what a non-blocking connection takes now. One that is lost is noticed when it is read. */
void session_send_some(int fd, struct buffer *outgoing);
