#include "guest/builder/server.h"

#include <unistd.h>

#include "common/os/clock.h"
#include "common/text.h"
#include "guest/builder/client/session.h"
#include "guest/builder/control.h"
#include "guest/builder/gateway.h"
#include "guest/builder/refusals.h"
#include "guest/builder/solve/pushes.h"
#include "guest/builder/wire/upgrade.h"
#include "guest/builder/worker.h"

#define CONTROL "/moby.buildkit.v1.Control/"
#define GATEWAY "/moby.buildkit.v1.frontend.LLBBridge/"

static const struct method {
    const char *path;
    method_function *function; /* NULL if there is nothing to do */
    bool streams;              /* it sends its replies itself */
} methods[] = {
    {CONTROL "Solve", control_solve, false},
    {CONTROL "Status", control_status, true},
    {CONTROL "ListWorkers", worker_list, false},
    {CONTROL "Info", worker_info, false},
    {CONTROL "DiskUsage", worker_disk_usage, false},
    {CONTROL "Prune", worker_prune, true},
    {GATEWAY "Ping", gateway_ping, false},
    {GATEWAY "Solve", gateway_solve, false},
    {GATEWAY "Return", gateway_return, false},
    /* BuildKit puts off the work until this call. Here Solve has done it. */
    {GATEWAY "Evaluate", NULL, false},
};

static int answer(const struct method *method, struct grpc_call *call, struct error *error)
{
    AUTO_BUFFER struct buffer request = {0};
    AUTO_BUFFER struct buffer reply = {0};
    const int received = grpc_receive(call, &request, error);
    if (received <= 0)
        return received < 0 ? -1 : error_fail(error, "the call has no request");
    if (method->function && method->function(call, protobuf_view(&request), &reply, error) < 0)
        return -1;
    return method->streams ? 0 : grpc_send(call, &reply, error);
}

static void finish(struct grpc_call *call, int result, const struct error *error)
{
    if (result == 0)
        grpc_finish(call, GRPC_OK, "");
    else
        grpc_finish(call, error->code == ERROR_CANCELLED ? GRPC_CANCELLED : GRPC_UNKNOWN,
                    error->message);
}

static void dispatch(struct grpc_call *call)
{
    const char *path = grpc_header(call, ":path");
    const struct method *method = NULL;
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        if (text_equal(path, methods[i].path))
            method = &methods[i];
    struct error error;
    if (method) {
        const int64_t begun = clock_now();
        const int result = answer(method, call, &error);
        if (result < 0 && text_ends(path, "/Solve"))
            refusals_add_hints(begun, &error);
        finish(call, result, &error);
    } else if (text_equal(path, CONTROL "Session")) {
        finish(call, session_serve_call(call, &error), &error);
    } else {
        error_fail(&error, "yard builds with podman, and does not have BuildKit's %s", path);
        grpc_finish(call, GRPC_UNIMPLEMENTED, error.message);
    }
}

static void tell_digest(int fd, const char *image)
{
    AUTO_FREE char *digest = pushes_take(image);
    if (digest)
        upgrade_answer(fd, "200 OK", json_pack("{s{ss}}", "Descriptor", "digest", digest));
    else
        upgrade_answer(
            fd, "404 Not Found",
            json_pack("{ss}", "message", "yard: podman cannot look up a digest in a registry"));
}

void server_serve(int fd)
{
    struct upgrade upgrade;
    struct error error;
    if (upgrade_accept(fd, &upgrade, &error) < 0) {
        close(fd);
    } else if (upgrade.kind == UPGRADE_NONE) {
        tell_digest(fd, upgrade.name);
        close(fd);
    } else if (upgrade.kind == UPGRADE_REFUSALS) {
        refusals_keep_connection(fd);
    } else if (upgrade.kind == UPGRADE_SESSION) {
        session_serve(fd, upgrade.name);
    } else {
        struct grpc_connection *connection = grpc_connection_new(fd, dispatch);
        grpc_connection_run(connection);
        grpc_connection_release(connection);
    }
}
