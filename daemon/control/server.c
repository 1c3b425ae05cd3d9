/*
 * The way of every request: it is read, checked against its operation's row and its client's
 * scope, carried out, cut into pages, and answered.
 */
#include "daemon/control/server.h"

#include <stdlib.h>

#include "common/loop/listener.h"
#include "common/loop/loop.h"
#include "common/os/io.h"
#include "common/protocol/control.h"
#include "daemon/control/access.h"
#include "daemon/control/fields.h"
#include "daemon/control/pages.h"
#include "daemon/control/policy/scoped_socket.h"
#include "daemon/control/request/client_connection.h"
#include "daemon/control/request/settings.h"

#define UPGRADE_HINT "after an upgrade, run `yard daemon stop`; VMs keep running"

/* A request, and what the server holds for it. */
struct served {
    struct request request;
    struct scope *scope;
    char **environment;
};

static void send_news(void *context, enum task_news news, const char *text)
{
    const struct request *request = context;
    if (news == TASK_TRACE && !(request->settings && task_wants_trace(&request->task)))
        return;
    if (news == TASK_PROGRESS && !json_flag(request->message, "progress"))
        return;
    static const char *const types[] = {[TASK_STEP] = "step",
                                        [TASK_DETAIL] = "detail",
                                        [TASK_NOTICE] = "notice",
                                        [TASK_TRACE] = "trace",
                                        [TASK_PROGRESS] = "progress"};
    json_auto_t *message = json_pack("{ss so}", "type", types[news], "text", json_printable(text));
    client_connection_send(request->connection, message);
}

static const struct operation_row *find_row(const json_t *message, struct error *error)
{
    if (json_count(message, "version") != CONTROL_VERSION) {
        error_record(error, ERROR_PROTOCOL, "this yardd speaks version %d of the control protocol",
                     CONTROL_VERSION);
        error_record_hint(error, UPGRADE_HINT);
        return NULL;
    }
    const struct operation_row *row = operation_table_find(json_text(message, "op"));
    if (!row) {
        error_record(error, ERROR_PROTOCOL, "this yardd does not know the request \"%s\"",
                     json_text(message, "op"));
        error_record_hint(error, UPGRADE_HINT);
    }
    return row;
}

/* Sets `request->message`. */
static const struct operation_row *receive(struct request *request, struct error *error)
{
    if (!io_peer_is_self(request->fd)) {
        error_record(error, ERROR_PROTOCOL, "this yardd belongs to another user");
        return NULL;
    }
    json_auto_t *sent = NULL;
    if (client_connection_receive(request->connection, &sent, error) < 0)
        return NULL;
    const struct operation_row *row = find_row(sent, error);
    if (!row)
        return NULL;
    request->message = fields_check(row, sent, error);
    return request->message ? row : NULL;
}

static int prepare_task(const struct operation_row *row, struct served *served, struct error *error)
{
    struct request *request = &served->request;
    const int cancel_fd = client_connection_listen(request->connection, row->hangup_cancels, error);
    if (cancel_fd < 0)
        return -1;
    request->settings = json_at(request->message, "settings");
    served->environment = settings_environment(request->settings);
    request->task = (struct task){.cancel_fd = cancel_fd,
                                  .report = send_news,
                                  .context = request,
                                  .environment = served->environment};
    return 0;
}

/*
 * Work that was finished before a cancellation reached it gets its result, since the client must
 * not think it undone. But no session begins, because the `cancel` line is in its way.
 */
static int run_operation(const struct operation_row *row, struct request *request,
                         struct error *error)
{
    if (client_connection_is_cancelled(request->connection))
        return error_set(error, ERROR_CANCELLED, "cancelled");
    const int result = row->function(request, error);
    client_connection_stop_listening(request->connection);
    const bool unfinished = result < 0 || request->becomes_session;
    if (unfinished && client_connection_is_cancelled(request->connection))
        return error_set(error, ERROR_CANCELLED, "cancelled");
    return result;
}

static int handle(struct served *served, struct error *error)
{
    struct request *request = &served->request;
    const struct operation_row *row = receive(request, error);
    if (!row)
        return -1;
    if (access_check(row, request, error) < 0)
        return -1;
    if (json_at(request->message, "after"))
        return pages_next(row, request, error);
    if (prepare_task(row, served, error) < 0)
        return -1;
    if (run_operation(row, request, error) < 0)
        return -1;
    access_filter_result(row, request);
    pages_first(row, request);
    return 0;
}

static void serve(void *context)
{
    LOOP_ASSERT_OFF_THREAD();
    struct served *served = context;
    struct request *request = &served->request;
    struct error error;
    request->connection = client_connection_new(request->fd);
    request->scope = served->scope;
    request->result = json_object();

    const int result = handle(served, &error);
    if (!request->answered && result < 0)
        server_answer_error(request, &error);
    else if (!request->answered)
        server_answer(request);
    if (result == 0 && request->becomes_session)
        vm_attach_session(request->vm, memory_take_fd(&request->fd));

    client_connection_free(request->connection);
    memory_close_at(&request->fd);
    request_release_project(request);
    json_decref(request->message);
    json_decref(request->result);
    settings_free_environment(served->environment);
    scope_free(served->scope);
    free(served);
}

static void start_serving(int fd, struct scope *scope)
{
    struct served *served = memory_new(sizeof(*served));
    served->request.fd = fd;
    served->scope = scope;
    loop_job(serve, NULL, served);
}

static void on_accepted(void *context, int fd)
{
    (void)context;
    start_serving(fd, scope_of_owner());
}

void server_start(int listening)
{
    LOOP_ASSERT_ON_THREAD();
    scoped_socket_prepare(start_serving);
    listener_new(listening, on_accepted, NULL);
}
