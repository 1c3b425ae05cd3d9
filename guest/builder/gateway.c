#include "guest/builder/gateway.h"

#include "common/text.h"
#include "guest/builder/builds.h"
#include "guest/builder/client/session.h"
#include "guest/builder/solve/solve.h"
#include "guest/builder/wire/event.h"

#define BUILD_HEADER "buildkit-controlapi-buildid"

enum {
    PONG_GATEWAY_ABILITIES = 1,
    PONG_SOLVER_ABILITIES = 2,
    SOLVE_FRONTEND = 2,
    SOLVE_OPTIONS = 3,
    SOLVE_INPUTS = 13,
    SOLVE_RESULT = 3,
    RESULT_REFERENCE = 3,
    RETURN_ERROR = 2,
    DEFINITION_OPERATIONS = 1,
    DEFINITION_METADATA = 2,
    OPERATION_INPUTS = 1,
    OPERATION_SOURCE = 3,
};

enum {
    PEER_WAIT_MS = 60000
};

static void put_ability(struct buffer *reply, unsigned field, const char *name)
{
    AUTO_BUFFER struct buffer ability = {0};
    protobuf_put_text(&ability, 1, name);
    protobuf_put_number(&ability, 2, true);
    protobuf_put_message(reply, field, &ability);
}

/* The calls of one build arrive in any order. */
static int await_other_calls(const struct build *build, const struct grpc_call *call,
                             struct error *error)
{
    if (!event_wait(build->started, grpc_ended(call), PEER_WAIT_MS) ||
        !event_wait(build->watched, grpc_ended(call), PEER_WAIT_MS))
        return error_fail(error, "no build called %s is under way", build->name);
    return 0;
}

int gateway_ping(struct grpc_call *call, struct bytes request, struct buffer *reply,
                 struct error *error)
{
    static const char *const abilities[] = {
        "solve.base",     "return",           "returnmap",
        "proto.refarray", "reference.output", "frontend.inputs",
        "frontend.caps",  "gateway.evaluate", "gateway.solve.evaluate",
    };
    /* All but the first let a client ask for a Dockerfile by its address, and hear why not. */
    static const char *const solver_abilities[] = {
        "exporter.multiple", "source.http", "meta.description", "constraints", "platform",
    };
    (void)call, (void)request, (void)error;
    for (size_t i = 0; i < COUNT_OF(abilities); i++)
        put_ability(reply, PONG_GATEWAY_ABILITIES, abilities[i]);
    for (size_t i = 0; i < COUNT_OF(solver_abilities); i++)
        put_ability(reply, PONG_SOLVER_ABILITIES, solver_abilities[i]);
    return 0;
}

/*
 * A result comes with a graph of operations, which bake hands back when one target is a context of
 * another. Here that graph is the image as a source, and the final operation that points to it.
 */
static void put_definition(struct buffer *reference, const char *image)
{
    AUTO_FREE char *address = text_format("docker-image://%s", image);
    AUTO_BUFFER struct buffer source = {0}, first = {0}, input = {0}, last = {0}, definition = {0};
    protobuf_put_text(&source, 1, address);
    protobuf_put_message(&first, OPERATION_SOURCE, &source);
    struct digest digest;
    digest_start(&digest);
    digest_add(&digest, first.data, first.length);
    AUTO_FREE char *name = text_format("sha256:%s", digest_finish(&digest, 64).text);
    protobuf_put_text(&input, 1, name);
    protobuf_put_message(&last, OPERATION_INPUTS, &input);
    protobuf_put_message(&definition, DEFINITION_OPERATIONS, &first);
    protobuf_put_message(&definition, DEFINITION_OPERATIONS, &last);
    protobuf_put_pair(&definition, DEFINITION_METADATA, name, "");
    protobuf_put_message(reference, 2, &definition);
}

static json_t *read_inputs(struct bytes request)
{
    json_t *inputs = json_object();
    for (struct bytes entry; protobuf_next(&request, SOLVE_INPUTS, &entry);) {
        struct bytes definition = protobuf_bytes(entry, 2), operation = {0};
        protobuf_next(&definition, DEFINITION_OPERATIONS, &operation);
        AUTO_FREE char *name = protobuf_text(entry, 1);
        AUTO_FREE char *address = protobuf_text(protobuf_bytes(operation, OPERATION_SOURCE), 1);
        if (text_starts(address, "docker-image://sha256:"))
            json_object_set_new_nocheck(inputs, name, json_string_nocheck(address));
    }
    return inputs;
}

static int run_build(struct build *build, struct grpc_call *call, struct bytes request,
                     struct error *error)
{
    if (build->failure)
        return error_fail(error, "%s", build->failure);
    AUTO_FREE char *frontend = protobuf_text(request, SOLVE_FRONTEND);
    /* The second is how BUILDKIT_SYNTAX asks for a frontend, which the options then name. */
    if (!text_equal(frontend, "dockerfile.v0") && !text_equal(frontend, "gateway.v0"))
        return error_fail(error, "yard builds only Dockerfiles that are files of the client's or "
                                 "of the context; download one that is given by its address");
    if (build->workspace.folder)
        return error_fail(error, "yard builds one Dockerfile in each build");
    if (workspace_open(&build->workspace, error) < 0)
        return -1;
    struct task task = job_task(&build->progress, call);
    task.needs[0] = (struct task_need){"the build was cancelled", build->finished};
    AUTO_SESSION struct grpc_connection *session = session_find(build->session, &task, error);
    if (!session)
        return -1;
    const struct job job = {session, &build->progress, &build->workspace, &task};
    json_auto_t *attributes = protobuf_map(request, SOLVE_OPTIONS);
    json_auto_t *inputs = read_inputs(request);
    build->image =
        solve_run(&job, &(struct solve_request){attributes, inputs, &build->outputs}, error);
    return build->image ? 0 : -1;
}

int gateway_solve(struct grpc_call *call, struct bytes request, struct buffer *reply,
                  struct error *error)
{
    AUTO_BUILD struct build *build = builds_obtain(grpc_header(call, BUILD_HEADER));
    if (await_other_calls(build, call, error) < 0)
        return -1;
    pthread_mutex_lock(&build->lock);
    const int built = run_build(build, call, request, error);
    progress_end(&build->progress, built < 0 ? error->message : NULL);
    if (built == 0) {
        AUTO_BUFFER struct buffer reference = {0}, result = {0};
        protobuf_put_text(&reference, 1, build->image);
        put_definition(&reference, build->image);
        protobuf_put_message(&result, RESULT_REFERENCE, &reference);
        protobuf_put_message(reply, SOLVE_RESULT, &result);
    }
    pthread_mutex_unlock(&build->lock);
    return built;
}

int gateway_return(struct grpc_call *call, struct bytes request, struct buffer *reply,
                   struct error *error)
{
    (void)reply;
    AUTO_BUILD struct build *build = builds_obtain(grpc_header(call, BUILD_HEADER));
    if (await_other_calls(build, call, error) < 0)
        return -1;
    const struct bytes failure = protobuf_bytes(request, RETURN_ERROR);
    pthread_mutex_lock(&build->lock);
    if (failure.data && !build->failure)
        build->failure = protobuf_text(failure, 2);
    pthread_mutex_unlock(&build->lock);
    event_raise(build->returned);
    return 0;
}
