#include "cli/mcp/scoped.h"

#include <poll.h>
#include <pthread.h>

#include "cli/client/client.h"
#include "common/text.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static json_t *scope; /* the result of the latest `scope` */
static int life = -1; /* the socket lasts as long as this connection */

static int make_scope(struct error *error)
{
    json_t *fields = json_pack("{s[ss] sb sO*}", "permissions", "read", "exec", "workspaces_only",
                               true, "id", json_at(scope, "project.id"));
    AUTO_CLOSE int connection = -1;
    json_auto_t *result = client_open(&(struct client){0}, "scope", fields, &connection, error);
    if (!result)
        return -1;
    /* An older one would ignore the name of a workspace, and use the project's own VM. */
    if (!json_flag(result, "workspaces_only")) {
        error_fail(error,
                   "the yardd that is running is older than this yard, and has no workspaces");
        return error_hint(error, "run `yard daemon stop`; VMs keep running");
    }
    json_replace(&scope, result);
    memory_close_at(&life);
    life = memory_take_fd(&connection);
    return 0;
}

int scoped_begin(struct error *error)
{
    return make_scope(error);
}

/* A scope ends with its yardd, so the next one is asked for the same again. */
static char *obtain_socket(struct error *error)
{
    pthread_mutex_lock(&lock);
    const bool has_ended = poll(&(struct pollfd){life, POLLIN, 0}, 1, 0) > 0;
    const bool is_usable = !has_ended || make_scope(error) == 0;
    char *path = is_usable ? text_copy(json_text(scope, "socket")) : NULL;
    pthread_mutex_unlock(&lock);
    return path;
}

json_t *scoped_open(struct call *call, const char *operation, json_t *fields, int *fd,
                    struct error *error)
{
    json_auto_t *owned = fields;
    *fd = -1;
    AUTO_FREE char *path = obtain_socket(error);
    if (!path)
        return NULL;
    const struct task *task = call_task(call);
    const struct client client = {.scoped_socket = path,
                                  .wants_progress = true,
                                  .news = task->report,
                                  .context = task->context};
    AUTO_CLOSE int connection = client_connect(&client, error);
    if (connection < 0)
        return NULL;
    if (client_send(&client, connection, operation, json_incref(owned), error) < 0)
        return NULL;
    call_set_request(call, connection);
    json_auto_t *result = client_await(&client, connection, error);
    call_set_request(call, -1);
    if (call_is_cancelled(call)) {
        error_record(error, ERROR_CANCELLED, "cancelled");
        return NULL;
    }
    if (result)
        *fd = memory_take_fd(&connection);
    return json_incref(result);
}

json_t *scoped_call(struct call *call, const char *operation, json_t *fields, struct error *error)
{
    AUTO_CLOSE int fd = -1;
    return scoped_open(call, operation, fields, &fd, error);
}

static json_t *request_page(void *call, const char *operation, json_t *fields, struct error *error)
{
    return scoped_call(call, operation, fields, error);
}

json_t *scoped_list(struct call *call, const char *operation, json_t *fields, struct error *error)
{
    return client_list_through(request_page, call, operation, fields, error);
}
