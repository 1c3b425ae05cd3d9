/* Copies one of the client's folders. */
#pragma once

#include "common/digest.h"
#include "common/os/task.h"
#include "guest/builder/wire/grpc.h"

struct receive_request {
    const char *name;                 /* the client's name for the folder */
    const struct text_list *paths;    /* patterns for all that is wanted; NULL for everything */
    const struct text_list *excluded; /* the lines of a .dockerignore; may be NULL */
    const char *into;                 /* a folder that does not exist yet */
    struct digest *listing;           /* gets each entry's name, size and time; may be NULL */
    const struct task *task;          /* hears of what a build cannot keep; may be NULL */
};

/* Blocks. Writes nothing outside the folder, whatever the client sends. */
int receive_folder(struct grpc_connection *session, const struct receive_request *request,
                   struct error *error);
