#include "cli/mcp/methods.h"

#include <string.h>

#include "cli/mcp/tools/table.h"
#include "cli/mcp/versions.h"
#include "cli/mcp/workers.h"
#include "common/text.h"

enum {
    BATCH_LIMIT = 64,
    ID_LIMIT = 1024,
};

struct request {
    struct methods_peer *peer;
    json_t *id, *params;
    bool is_stateless;
    struct wire_reply *reply;
};

/* NULL unless the member is a string that C can hold whole. */
static const char *name_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    const char *text = json_string_value(value);
    return text && strlen(text) == json_string_length(value) ? text : NULL;
}

/* Progress tokens have the same form. Both are sent back, so their length has a bound. */
static bool is_id(const json_t *value)
{
    return json_is_integer(value) ||
           (json_is_string(value) && json_string_length(value) <= ID_LIMIT);
}

static json_t *succeed(const struct request *request, json_t *result)
{
    return wire_result(request->id,
                       request->is_stateless ? versions_mark_complete(result) : result);
}

static json_t *initialize(const struct request *request)
{
    const char *wanted = name_at(request->params, "protocolVersion");
    if (!wanted)
        return wire_error(request->id, WIRE_INVALID_PARAMS,
                          "`initialize` needs the string `protocolVersion`");
    if (request->peer->version)
        return wire_error(request->id, WIRE_INVALID_REQUEST, "`initialize` was sent already");
    request->peer->version = versions_negotiate(wanted);
    return wire_result(request->id, versions_introduce(request->peer->version));
}

static json_t *discover(const struct request *request)
{
    return wire_result(request->id, versions_discover());
}

static json_t *ping(const struct request *request)
{
    return succeed(request, json_object());
}

static json_t *list_tools(const struct request *request)
{
    const json_t *cursor = json_at(request->params, "cursor");
    if (cursor && !json_is_null(cursor))
        return wire_error(request->id, WIRE_INVALID_PARAMS,
                          "there is no such cursor; all tools come on the first page");
    json_t *result = tools_describe();
    return succeed(request, request->is_stateless ? versions_mark_cacheable(result) : result);
}

static json_t *call_tool(const struct request *request)
{
    const char *name = name_at(request->params, "name");
    if (!name)
        return wire_error(request->id, WIRE_INVALID_PARAMS, "`tools/call` needs the string `name`");
    const struct work work = {
        .tool = tools_find(name),
        .id = request->id,
        .arguments = json_at(request->params, "arguments"),
        .progress_token = json_at(request->params, "_meta.progressToken"),
        .is_stateless = request->is_stateless,
        .reply = request->reply,
    };
    if (!work.tool)
        return wire_error(request->id, WIRE_INVALID_PARAMS, "there is no tool `%.100s`", name);
    if (work.arguments && !json_is_object(work.arguments) && !json_is_null(work.arguments))
        return wire_error(request->id, WIRE_INVALID_PARAMS, "`arguments` must be an object");
    if (work.progress_token && !is_id(work.progress_token))
        return wire_error(request->id, WIRE_INVALID_PARAMS,
                          "`progressToken` must be an integer or a short string");
    struct error error = {0};
    if (workers_start(&work, &error) < 0)
        return succeed(request, tool_refusal(&error));
    return NULL;
}

/* Each function gives its response, or NULL if that comes later. */
static const struct method {
    const char *name;
    json_t *(*function)(const struct request *request);
    bool needs_version;
} methods[] = {
    {"initialize", initialize, false},   {"ping", ping, false},
    {"server/discover", discover, true}, {"tools/list", list_tools, true},
    {"tools/call", call_tool, true},
};

static const struct method *find_method(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        if (text_equal(name, methods[i].name))
            return &methods[i];
    return NULL;
}

static json_t *answer(const char *name, const struct request *request)
{
    json_t *id = request->id;
    if (workers_has(id))
        return wire_error(id, WIRE_INVALID_REQUEST, "a request with this id is under way");
    const struct method *method = find_method(name);
    if (!method)
        return wire_error(id, WIRE_NO_SUCH_METHOD, "there is no method `%.100s`", name);
    if (request->params && !json_is_object(request->params))
        return wire_error(id, WIRE_INVALID_PARAMS, "`params` must be an object");
    json_t *refusal = request->is_stateless ? versions_refuse(id, request->params) : NULL;
    if (refusal)
        return refusal;
    if (method->needs_version && !request->is_stateless && !request->peer->version)
        return wire_error(id, WIRE_INVALID_PARAMS,
                          "send `initialize` first, or name the protocol's version in `_meta`");
    return method->function(request);
}

/* Gives the response, or NULL if there is none for now. */
static json_t *handle_message(struct methods_peer *peer, json_t *message, struct wire_reply *reply)
{
    if (!json_is_object(message))
        return wire_error(NULL, WIRE_INVALID_REQUEST, "a message must be an object");
    const bool is_response = json_at(message, "result") || json_at(message, "error");
    if (is_response && !json_at(message, "method"))
        return NULL;
    json_t *id = json_at(message, "id");
    if (id && !is_id(id))
        return wire_error(NULL, WIRE_INVALID_REQUEST, "`id` must be an integer or a short string");
    if (!text_equal(name_at(message, "jsonrpc"), "2.0"))
        return wire_error(id, WIRE_INVALID_REQUEST, "`jsonrpc` must be \"2.0\"");
    const char *name = name_at(message, "method");
    if (!name)
        return wire_error(id, WIRE_INVALID_REQUEST, "`method` must be a string");
    json_t *params = json_at(message, "params");
    if (id)
        return answer(name, &(struct request){.peer = peer,
                                              .id = id,
                                              .params = params,
                                              .is_stateless = versions_is_stateless(params),
                                              .reply = reply});
    if (text_equal(name, "notifications/cancelled"))
        workers_cancel(json_at(params, "requestId"));
    return NULL;
}

void methods_handle(struct methods_peer *peer, json_t *input)
{
    const size_t count = json_array_size(input);
    const bool is_batch = versions_has_batches(peer->version) && count && count <= BATCH_LIMIT;
    struct wire_reply *reply = wire_reply_new(is_batch);
    if (is_batch) {
        for (size_t i = 0; i < count; i++)
            wire_reply_add(reply, handle_message(peer, json_array_get(input, i), reply));
    } else if (json_is_array(input)) {
        wire_reply_add(reply, wire_error(NULL, WIRE_INVALID_REQUEST,
                                         "a batch needs the protocol's version 2025-03-26, and "
                                         "from 1 to %d messages",
                                         BATCH_LIMIT));
    } else {
        wire_reply_add(reply, handle_message(peer, input, reply));
    }
    wire_reply_release(reply);
}
