/*
 * A session is a connection on which the builder calls the client, for its files, secrets, SSH
 * agent and logins. Everything here blocks, and is for any thread.
 */
#pragma once

#include "common/os/task.h"
#include "guest/builder/wire/grpc.h"

#define AUTO_SESSION __attribute__((cleanup(session_release_at)))

/* Takes the descriptor, and offers the session under its name until the connection ends. */
void session_serve(int fd, const char *name);
/* The same for a session that comes inside a call, as those do that bake's targets share. */
int session_serve_call(struct grpc_call *call, struct error *error);
/* Waits for the session, which may arrive after the build that names it. */
struct grpc_connection *session_find(const char *name, const struct task *task,
                                     struct error *error);
void session_release_at(struct grpc_connection **session);

/* A call whose request is one text. Gives 1, or 0 if the client does not have what is asked for. */
int session_ask(struct grpc_connection *session, const char *method, const char *text,
                struct buffer *reply, struct error *error);
/* Gives 1, or 0 if the client has no such secret. */
int session_read_secret(struct grpc_connection *session, const char *id, struct buffer *secret,
                        struct error *error);
/* Saves what the client has on its standard input. `url_path` is the name that it gave to that. */
int session_download(struct grpc_connection *session, const char *url_path, const char *path,
                     struct error *error);
