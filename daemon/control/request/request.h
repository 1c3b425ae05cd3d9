/* One request, on its own thread, and the steps that operations have in common. All block. */
#pragma once

#include "backends/backend.h"
#include "config/trust.h"
#include "daemon/vm/vm.h"
#include "store/project.h"

struct client_connection;
struct scope;

struct request {
    struct client_connection *connection;
    const struct scope *scope; /* what this client may do */
    int fd;                    /* the connection's, for an operation that has answered early */
    json_t *message;           /* only the fields in the operation's row, each of the right type */
    json_t *settings;          /* inside `message`; may be NULL */
    struct task task;          /* its news goes to the client, who can cancel it */
    json_t *result;            /* an object for the operation to fill */
    bool becomes_session, answered;

    struct project project;
    struct vm *vm;           /* set once the project has a record */
    const struct plan *plan; /* set by planning.h */
    struct trust trust;      /* what that plan was made from */
    bool has_read_secrets;   /* those of that plan */
};

/* The caller's folder, as a real path. Caller frees. */
char *request_folder(const struct request *request, struct error *error);
/* Replaces `project` with its workspace, if the request names one. */
int request_choose_workspace(const struct request *request, struct project *project,
                             struct error *error);
/* Finds the project that the request names by `id` or that its folder is in, or its workspace. */
int request_locate(struct request *request, struct error *error);
/* The same, and it must have a record. */
int request_locate_known(struct request *request, struct error *error);
/* As request_locate, but for a workspace it gives the project. */
int request_locate_owner(struct request *request, struct error *error);
/* Makes `project` the one for exactly the caller's folder, whether or not another contains it. */
int request_choose_folder(struct request *request, struct error *error);
/* The backend that holds the project's VM; else the plan's, or the default. */
const struct backend *request_backend(const struct request *request);
/* Fails unless that backend has the capability, saying that `what` needs it. */
int request_require(const struct request *request, enum capability capability, const char *what,
                    struct error *error);
/* Gives the project a record, if it has none. */
int request_register(struct request *request, struct error *error);

#define AUTO_REQUEST __attribute__((cleanup(request_release_project)))

/* The same request, as if it had located another project. It borrows the rest. */
struct request request_about(const struct request *request, const struct project *project);
/* Frees what an operation has added to the request. */
void request_release_project(struct request *request);
