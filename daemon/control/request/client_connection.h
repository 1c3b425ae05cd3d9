/*
 * A client's connection while its request is at work. The request's thread reads the request and
 * writes the answers. Meanwhile the loop listens for the client to cancel or to hang up.
 * No call is for the loop's thread.
 */
#pragma once

#include "common/buffer.h"
#include "common/json.h"

struct client_connection;

/* Borrows `fd`. */
struct client_connection *client_connection_new(int fd);
void client_connection_free(struct client_connection *connection);

/* Waits for the line with the request. */
int client_connection_receive(struct client_connection *connection, json_t **message,
                              struct error *error);
/* Several threads may send at once. A client that has gone, or reads nothing, is cut off. */
void client_connection_send(struct client_connection *connection, const json_t *message);
void client_connection_send_lines(struct client_connection *connection, const struct buffer *lines);

/* Gives a descriptor that is readable once the request is cancelled. The connection owns it. */
int client_connection_listen(struct client_connection *connection, bool hangup_cancels,
                             struct error *error);
/*
 * From now on, all that the client sends stays in the socket, which blocks. This must come before
 * the result is sent, since a session's frames follow the result. It may be called again.
 */
void client_connection_stop_listening(struct client_connection *connection);
bool client_connection_is_cancelled(const struct client_connection *connection);
/* The start of a line that was read before listening stopped. */
const struct buffer *client_connection_unread(const struct client_connection *connection);
