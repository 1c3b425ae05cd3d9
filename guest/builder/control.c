#include "guest/builder/control.h"

#include "common/text.h"
#include "guest/builder/builds.h"
#include "guest/builder/client/session.h"
#include "guest/builder/wire/event.h"

enum {
    SOLVE_NAME = 1,
    SOLVE_DEFINITION = 2,
    SOLVE_ONLY_OUTPUT = 3,
    SOLVE_ONLY_OUTPUT_ATTRIBUTES = 4,
    SOLVE_SESSION = 5,
    SOLVE_FRONTEND = 6,
    SOLVE_CACHE = 8,
    SOLVE_POLICY = 12,
    SOLVE_OUTPUTS = 13,
    CACHE_EXPORTS = 4,
};

static int add_output(struct build *build, struct bytes message, unsigned type_field,
                      unsigned attributes_field, struct error *error)
{
    AUTO_FREE char *type = protobuf_text(message, type_field);
    json_auto_t *attributes = protobuf_map(message, attributes_field);
    return *type ? outputs_add(&build->outputs, type, attributes, error) : 0;
}

static int refuse_cache_exports(struct bytes cache, struct error *error)
{
    for (struct bytes entry; protobuf_next(&cache, CACHE_EXPORTS, &entry);) {
        AUTO_FREE char *type = protobuf_text(entry, 1);
        /* An inline cache is only a note in the image, and many Dockerfiles ask for it by habit. */
        if (!text_equal(type, "inline"))
            return error_fail(error,
                              "yard cannot export a build cache (--cache-to type=%s): podman "
                              "keeps its cache among its images",
                              type);
    }
    return 0;
}

static int read_request(struct build *build, struct bytes request, struct error *error)
{
    build->session = protobuf_text(request, SOLVE_SESSION);
    if (protobuf_bytes(request, SOLVE_POLICY).length > 0)
        return error_fail(error, "yard cannot apply a source policy: podman has none");
    if (refuse_cache_exports(protobuf_bytes(request, SOLVE_CACHE), error) < 0)
        return -1;
    struct bytes rest = request;
    for (struct bytes output; protobuf_next(&rest, SOLVE_OUTPUTS, &output);)
        if (add_output(build, output, 1, 2, error) < 0)
            return -1;
    if (build->outputs.count == 0 &&
        add_output(build, request, SOLVE_ONLY_OUTPUT, SOLVE_ONLY_OUTPUT_ATTRIBUTES, error) < 0)
        return -1;
    return 0;
}

static int deliver(struct build *build, struct grpc_call *call, struct buffer *reply,
                   struct error *error)
{
    if (build->failure)
        return error_fail(error, "%s", build->failure);
    if (!build->image)
        return 0;
    const struct task task = job_task(&build->progress, call);
    AUTO_SESSION struct grpc_connection *session = session_find(build->session, &task, error);
    const struct job job = {session, &build->progress, &build->workspace, &task};
    json_auto_t *facts = json_object();
    if (!session || outputs_deliver(&build->outputs, &job, build->image, facts, error) < 0)
        return -1;
    const char *name;
    json_t *value;
    json_object_foreach (facts, name, value)
        protobuf_put_pair(reply, 1, name, json_string_value(value));
    return 0;
}

static int claim(struct build *build, struct bytes request, struct error *error)
{
    pthread_mutex_lock(&build->lock);
    const bool taken = build->claimed;
    build->claimed = true;
    /* The gateway's Solve reports a refusal, so that the client hears of it only once. */
    if (!taken && read_request(build, request, error) < 0)
        build->failure = text_copy(error->message);
    pthread_mutex_unlock(&build->lock);
    return taken ? error_fail(error, "a build called %s is under way", build->name) : 0;
}

int control_solve(struct grpc_call *call, struct bytes request, struct buffer *reply,
                  struct error *error)
{
    AUTO_FREE char *name = protobuf_text(request, SOLVE_NAME);
    AUTO_BUILD struct build *build = builds_obtain(name);
    if (claim(build, request, error) < 0)
        return -1;
    event_raise(build->started);
    int result = 0;
    if (protobuf_bytes(request, SOLVE_DEFINITION).length > 0 ||
        protobuf_bytes(request, SOLVE_FRONTEND).length > 0)
        result = error_fail(error, "yard builds only for docker, docker buildx and docker compose");
    else if (!event_wait(build->returned, grpc_ended(call), TASK_FOREVER))
        result = error_set(error, ERROR_CANCELLED, "cancelled");
    if (result == 0) {
        pthread_mutex_lock(&build->lock);
        result = deliver(build, call, reply, error);
        progress_end(&build->progress, result < 0 ? error->message : NULL);
        workspace_close(&build->workspace);
        pthread_mutex_unlock(&build->lock);
    }
    event_raise(build->finished);
    return result;
}

int control_status(struct grpc_call *call, struct bytes request, struct buffer *reply,
                   struct error *error)
{
    (void)reply, (void)error;
    AUTO_FREE char *name = protobuf_text(request, 1);
    AUTO_BUILD struct build *build = builds_obtain(name);
    progress_watch(&build->progress, call);
    event_raise(build->watched);
    event_wait(build->finished, grpc_ended(call), TASK_FOREVER);
    progress_watch(&build->progress, NULL);
    return 0;
}
