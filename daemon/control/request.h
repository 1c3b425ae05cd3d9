/* One request, on its own thread, and the steps that operations have in common. All block. */
#pragma once

#include "backends/backend.h"
#include "config/trust.h"
#include "daemon/vm/vm.h"

struct connection;
struct scope;

struct request {
    struct connection *connection;
    const struct scope *scope; /* what this client may do */
    int fd;                    /* the connection's, for an operation that has answered early */
    json_t *message;           /* only the fields in the operation's row, each of the right type */
    json_t *settings;          /* inside `message`; may be NULL */
    struct task task;          /* its news goes to the client, who can cancel it */
    json_t *result;            /* an object for the operation to fill */
    bool becomes_session, answered;

    struct project project;
    struct vm *vm; /* set once the project has a record */
    json_t *plan;
};

/* The caller's folder, as a real path. Caller frees. */
char *request_folder(const struct request *request, struct error *error);
/* Finds the project that the request names by `id`, or that its folder is in. */
int request_locate(struct request *request, struct error *error);
/* The same, and it must have a record. */
int request_locate_known(struct request *request, struct error *error);
/* The backend that holds the project's VM; else the plan's, or the default. */
const struct backend *request_backend(const struct request *request);
/* Gives the project a record, if it has none. */
int request_register(struct request *request, struct error *error);

enum request_strictness {
    REQUEST_STRICT,  /* a broken yard.yaml is an error, and so is a change of backend */
    REQUEST_LENIENT, /* the trusted copy and the VM's own backend go on being used */
    REQUEST_DRY,     /* as strict, and nothing is stored */
};

/* Applies the trust rule, and sets `plan`. Unless dry, the project gets a record and its VM the
 * plan. */
int request_plan(struct request *request, enum request_strictness strictness, struct error *error);
/* Sets `plan` from the held copy, and hands it to the VM. */
int request_apply(struct request *request, const struct trust *trust, struct error *error);
/* What the user should hear about a proposal that is not in force, or NULL. Caller frees. */
char *request_pending_notice(const struct trust *trust);
/* Makes the result what a client needs to start a command in a machine with these shares. */
void request_offer_session(struct request *request, const json_t *shares);
/* Tells the caller if the running machine lags behind `plan`. */
void request_mention_restart(const struct request *request);
