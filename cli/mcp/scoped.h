/*
 * The only way from the tools to yardd: a socket that reaches one project, and may only read and
 * run commands in its workspaces. Any thread may call it, and every call blocks.
 */
#pragma once

#include "cli/mcp/call.h"

/* Binds this process to the project of the current folder. Call it first. */
int scoped_begin(struct error *error);

/* Each is as its namesake in client.h, and also ends when the call is cancelled. */
json_t *scoped_call(struct call *call, const char *operation, json_t *fields, struct error *error);
json_t *scoped_list(struct call *call, const char *operation, json_t *fields, struct error *error);
json_t *scoped_open(struct call *call, const char *operation, json_t *fields, int *fd,
                    struct error *error);
