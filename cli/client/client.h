/*
 * The client library for the control protocol. It prints nothing, and reports every failure to its
 * caller. Every call blocks. Each call takes over its `fields`, which may be NULL, and gives a
 * result that the caller owns, or NULL with the error filled.
 */
#pragma once

#include "common/json.h"
#include "common/os/task.h"

/* A zeroed struct talks to the user's yardd, starts it if need be, and drops all news. */
struct client {
    /*
     * A socket that the operation `scope` made, to use instead. Requests then do not bring this
     * process's folder and variables along.
     */
    const char *scoped_socket;
    bool never_starts;
    bool wants_progress; /* asks for news of the kind TASK_PROGRESS */
    void (*news)(void *context, enum task_news news, const char *text);
    void *context;
};

/* One request, on a connection of its own. */
json_t *client_call(const struct client *client, const char *operation, json_t *fields,
                    struct error *error);
/* The same for an operation that gives a list. It reads all the pages, and joins them. */
json_t *client_list(const struct client *client, const char *operation, json_t *fields,
                    struct error *error);
/* Makes one request, as client_call does. */
typedef json_t *client_requester(void *context, const char *operation, json_t *fields,
                                 struct error *error);
/* client_list, for a caller that has its own way to make each request. */
json_t *client_list_through(client_requester *requester, void *context, const char *operation,
                            json_t *fields, struct error *error);

/*
 * One request whose connection goes on, as a session, a subscription or the life of a scope.
 * `fd` gets the connection, or -1 if there is no result. Nothing past the result has been read.
 */
json_t *client_open(const struct client *client, const char *operation, json_t *fields, int *fd,
                    struct error *error);

/* The steps of client_open, for a caller that wants to cancel. The first gives a connection. */
int client_connect(const struct client *client, struct error *error);
int client_send(const struct client *client, int fd, const char *operation, json_t *fields,
                struct error *error);
json_t *client_await(const struct client *client, int fd, struct error *error);
/*
 * Asks yardd to end the request or subscription. Whoever waits on `fd` then gets ERROR_CANCELLED,
 * or the result if the work was done already. Another thread or a signal handler may call this.
 */
void client_cancel(int fd);

/* Gives a connection on which no event from now on is lost unnoticed, or -1. */
int client_subscribe(const struct client *client, json_t *fields, struct error *error);
/*
 * The next message of the type `event` or `missed`. Nothing is read ahead, so `fd` can be polled.
 */
json_t *client_next_event(int fd, struct error *error);
