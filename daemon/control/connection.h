/*
 * A client's connection while its request is at work. The request's thread reads the request and
 * writes the answers. Meanwhile the loop listens for the client to cancel or to hang up.
 * No call is for the loop's thread.
 */
#pragma once

#include "common/buffer.h"
#include "common/json.h"

struct connection;

/* Borrows `fd`. */
struct connection *connection_new(int fd);
void connection_free(struct connection *connection);

/* Waits for the line with the request. */
int connection_receive(struct connection *connection, json_t **message, struct error *error);
/* Several threads may send at once. A client that has gone, or reads nothing, is cut off. */
void connection_send(struct connection *connection, const json_t *message);
void connection_send_lines(struct connection *connection, const struct buffer *lines);

/* Gives a descriptor that is readable once the request is cancelled. The connection owns it. */
int connection_listen(struct connection *connection, bool hangup_cancels, struct error *error);
/*
 * From now on, all that the client sends stays in the socket, which blocks. This must come before
 * the result is sent, since a session's frames follow the result. It may be called again.
 */
void connection_stop_listening(struct connection *connection);
bool connection_is_cancelled(const struct connection *connection);
/* The start of a line that was read before listening stopped. */
const struct buffer *connection_unread(const struct connection *connection);
