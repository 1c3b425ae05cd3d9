#include "daemon/control/server.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/loop/listener.h"
#include "common/loop/loop.h"
#include "common/os/io.h"
#include "common/protocol/control.h"
#include "common/text.h"
#include "daemon/control/operations.h"
#include "daemon/control/settings.h"

enum {
    CLIENT_PATIENCE_SECONDS = 30
};

static const struct {
    const char *name;
    operation *function;
} operations[] = {
    {"adopt", operation_adopt},
    {"box", operation_box},
    {"daemon", operation_daemon},
    {"doctor", operation_doctor},
    {"down", operation_down},
    {"image", operation_image},
    {"env", operation_env},
    {"grant", operation_grant},
    {"init", operation_init},
    {"locate", operation_locate},
    {"ls", operation_ls},
    {"net", operation_net},
    {"plan", operation_plan},
    {"rm", operation_rm},
    {"ssh", operation_ssh},
    {"status", operation_status},
    {"trust", operation_trust},
    {"up", operation_up},
    {"posture", operation_posture},
    {"scarcity", operation_scarcity},
    {"run", operation_run},
    {"runs", operation_runs},
    {"snapshot", operation_snapshot},
    {"control-port", operation_control_port},
};

/* Takes over `message`. A client that has gone, or reads nothing, is not waited for. */
static void send_message(const struct request *request, json_t *message)
{
    AUTO_BUFFER struct buffer line = {0};
    control_put(&line, message);
    json_decref(message);
    if (send(request->fd, line.data, line.length, 0) != (ssize_t)line.length)
        shutdown(request->fd, SHUT_RDWR);
}

static void send_news(void *context, enum task_news news, const char *text)
{
    static const char *const types[] = {
        [TASK_STEP] = "step", [TASK_DETAIL] = "detail", [TASK_NOTICE] = "notice"};
    send_message(context, json_pack("{ss so}", "type", types[news], "text", json_printable(text)));
}

void server_answer(struct request *request)
{
    send_message(request, json_pack("{ss sO}", "type", "result", "result", request->result));
    request->answered = true;
    request->task.report = NULL;
}

static int receive(struct request *request, struct error *error)
{
    AUTO_BUFFER struct buffer input = {0};
    if (!io_peer_is_self(request->fd))
        return error_set(error, ERROR_PROTOCOL, "this yardd belongs to another user");
    int found;
    while ((found = control_take(&input, &request->message, error)) == 0)
        if (io_read_some(request->fd, &input, NULL, CLIENT_PATIENCE_SECONDS * 1000, error) <= 0)
            return error_set(error, ERROR_PROTOCOL, "no whole request came");
    if (found > 0 && json_count(request->message, "version") != CONTROL_VERSION) {
        error_set(error, ERROR_PROTOCOL, "this yardd speaks version %d of the control protocol",
                  CONTROL_VERSION);
        return error_hint(error, "after an upgrade, run `yard daemon stop`; VMs keep running");
    }
    return found < 0 ? -1 : 0;
}

static int dispatch(struct request *request, struct error *error)
{
    const char *name = json_text(request->message, "op");
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (text_equal(name, operations[i].name))
            return operations[i].function(request, error);
    error_set(error, ERROR_PROTOCOL, "this yardd does not know the request \"%s\"", name);
    return error_hint(error, "after an upgrade, run `yard daemon stop`; VMs keep running");
}

static void serve(void *context)
{
    struct request *request = context;
    struct error error;
    char **environment = NULL;
    int result = receive(request, &error);
    if (result == 0) {
        request->settings = json_at(request->message, "settings");
        environment = settings_environment(request->settings);
        request->task = (struct task){
            .cancel_fd = -1, .report = send_news, .context = request, .environment = environment};
        result = dispatch(request, &error);
    }
    if (result < 0 && !request->answered)
        send_message(request, control_from_error(&error));
    else if (!request->answered)
        server_answer(request);
    if (result == 0 && request->becomes_session)
        vm_attach_session(request->vm, memory_take_fd(&request->fd));
    memory_close_at(&request->fd);
    vm_release_at(&request->vm);
    settings_free_environment(environment);
    json_decref(request->message);
    json_decref(request->result);
    plan_release(request->plan);
    free(request);
}

static void on_accepted(void *context, int fd)
{
    (void)context;
    const struct timeval patience = {.tv_sec = CLIENT_PATIENCE_SECONDS};
    io_set_blocking(fd, true);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
    struct request *request = memory_new(sizeof(*request));
    request->fd = fd;
    request->result = json_object();
    loop_job(serve, NULL, request);
}

void server_start(int listening)
{
    listener_new(listening, on_accepted, NULL);
}
