/* One request to the engine and its reply, as the repairs see them. It lives on a job's thread. */
#pragma once

#include "common/http/engine_url.h"
#include "common/http/http_message.h"
#include "common/json.h"

/* For the side requests of repairs, so that the replies have a known form. */
#define DOCKER_API "/v1.44"
#define LIBPOD_API "/v5.0.0/libpod"
/* Its name for the network that Docker calls "bridge". */
#define PODMAN_DEFAULT "podman"

enum reply_status {
    STATUS_OK = 200,
    STATUS_CREATED = 201,
    STATUS_NO_CONTENT = 204,
    STATUS_NOT_MODIFIED = 304,
    STATUS_BAD_REQUEST = 400,
    STATUS_NOT_FOUND = 404,
    STATUS_CONFLICT = 409,
    STATUS_SERVER_ERROR = 500,
};

/* A repair may change all of it but the socket. */
struct transaction {
    const char *podman_socket;
    const char *method;
    struct engine_url url;
    struct http_message *request;
    json_t *body; /* the request's, or NULL if it is not JSON */

    unsigned status; /* 0 until podman or a repair has answered */
    struct http_message reply;
    json_t *result;            /* the reply's body, or NULL if it is not JSON */
    struct text_list warnings; /* these join the "Warnings" of a successful reply */
    json_t *notes;             /* an object, for a repair's first half to leave things in */
};

/* Runs on a job's thread, as root. It must not open a path that the client names. */
typedef void repair_function(struct transaction *transaction);
typedef void target_function(struct engine_url *url);
typedef const char *upgrade_function(const char *reply, size_t length);

/* Answers in podman's place, or replaces its answer. Takes over `result`, which may be NULL. */
void transaction_answer(struct transaction *transaction, unsigned status, json_t *result);
/* The same, with an error in Docker's form. */
void transaction_refuse(struct transaction *transaction, unsigned status, const char *format, ...)
    PRINTF_LIKE(3, 4);
bool transaction_succeeded(const struct transaction *transaction);
/* All between a path's first and last steps, as "web" in "/containers/web/json". Caller frees. */
char *transaction_subject(const struct transaction *transaction);

/*
 * Asks podman something on the side. Gives the status, or 0 if no reply came.
 * `body` and `result` may be NULL. Text that goes into the URL needs engine_url_encode.
 */
unsigned transaction_ask(const struct transaction *transaction, const char *method,
                         const json_t *body, json_t **result, const char *url_format, ...)
    PRINTF_LIKE(5, 6);
/* What libpod's API says of a container, or NULL. */
json_t *transaction_inspect(const struct transaction *transaction, const char *container);

/* A note that a create leaves on its container, as an annotation, for later requests to read. */
void transaction_annotate(struct transaction *transaction, const char *name, const json_t *value);
/* `inspected` is from transaction_inspect. NULL if it has none. */
json_t *transaction_annotation(const json_t *inspected, const char *name);
