/* The client's registry logins, in the form in which podman reads them. */
#pragma once

#include "common/os/task.h"
#include "guest/builder/wire/grpc.h"

/*
 * Asks for a login to each of the registries, and writes those that the client has to `path`.
 * Each is also written for the registry's mirror. Gives the number of entries. Blocks.
 */
int logins_write(struct grpc_connection *session, const struct text_list *registries,
                 const char *path, const struct task *task, struct error *error);
