#include "guest/engine/connection.h"

#include <stdlib.h>
#include <string.h>

#include "common/http/http_gate.h"
#include "common/loop/loop.h"
#include "common/os/io.h"
#include "common/text.h"
#include "guest/engine/pull.h"
#include "guest/engine/repair.h"

struct connection {
    const struct engine_sockets *sockets;
    struct http_gate gate;
    bool repairing, answered;
    struct http_message answer;
    upgrade_function *upgrade; /* until the reply begins */
    bool reply_replaced;
    char *registry;   /* if the request is a pull */
    int pull_service; /* a connection for that pull, or -1 */
    bool is_diverted; /* the relay leads to such a service */
};

static void free_if_over(struct connection *connection)
{
    if (connection->gate.relay || connection->repairing)
        return;
    http_gate_free(&connection->gate);
    free(connection->registry);
    free(connection);
}

static void on_closed(void *connection)
{
    free_if_over(connection);
}

static void repair_on_thread(void *context)
{
    struct connection *connection = context;
    connection->answered =
        repair_request(connection->sockets->podman, &connection->gate.request, &connection->answer);
    if (connection->answered || !connection->registry)
        return;
    pull_extend_login(&connection->gate.request, connection->registry);
    if (connection->sockets->connect_for_pull)
        connection->pull_service = connection->sockets->connect_for_pull(connection->registry);
}

static void divert_pull(struct connection *connection)
{
    AUTO_CLOSE int fd = memory_take_fd(&connection->pull_service);
    if (fd < 0 || !connection->gate.relay)
        return;
    relay_replace_server(connection->gate.relay, stream_from_fd(memory_take_fd(&fd)));
    connection->is_diverted = true;
}

/* The client's next request must not start a container under a service that is soon to end. */
static void return_to_podman(struct connection *connection)
{
    const int fd = io_connect(connection->sockets->podman, IO_NONBLOCKING);
    if (fd < 0)
        return;
    relay_replace_server(connection->gate.relay, stream_from_fd(fd));
    connection->is_diverted = false;
}

static void on_repaired(void *context)
{
    struct connection *connection = context;
    AUTO_HTTP_MESSAGE struct http_message answer = connection->answer;
    connection->answer = (struct http_message){0};
    connection->repairing = false;
    divert_pull(connection);
    http_gate_resume(&connection->gate, connection->answered ? &answer : NULL);
    free_if_over(connection);
}

static void on_held(void *context)
{
    struct connection *connection = context;
    connection->repairing = true;
    loop_job(repair_on_thread, on_repaired, connection);
}

static void on_reply(void *context, const char *data, size_t length)
{
    struct connection *connection = context;
    if (connection->reply_replaced)
        return;
    const char *instead = connection->upgrade ? connection->upgrade(data, length) : NULL;
    connection->upgrade = NULL;
    if (!instead) {
        relay_to_client(connection->gate.relay, data, length);
        return;
    }
    connection->reply_replaced = true;
    relay_to_client(connection->gate.relay, instead, strlen(instead));
    relay_finish(connection->gate.relay);
}

/* If the builder cannot be reached, podman says that it does not know the request. */
static void turn_to_builder(struct connection *connection)
{
    const int fd = io_connect(connection->sockets->builder, IO_NONBLOCKING);
    if (fd >= 0)
        relay_replace_server(connection->gate.relay, stream_from_fd(fd));
}

static enum http_treatment classify(void *context, const struct http_reader *head)
{
    AUTO_ENGINE_URL struct engine_url url = {0};
    engine_url_parse(&url, buffer_text(&head->url));
    if (text_equal(url.path, "/grpc") || text_equal(url.path, "/session") ||
        text_equal(url.path, ENGINE_REFUSALS_PATH) || text_starts(url.path, "/distribution/")) {
        turn_to_builder(context);
        return HTTP_HIJACK;
    }
    struct connection *connection = context;
    if (connection->is_diverted)
        return_to_podman(connection);
    free(connection->registry);
    connection->registry = pull_registry(head->method, &url);
    if (head->upgrade)
        connection->upgrade = repair_for_upgrade(head->method, &url);
    if (engine_url_is_hijacked(&url))
        return HTTP_HIJACK;
    return connection->registry || repair_is_needed(head->method, &url) ? HTTP_HOLD : HTTP_PASS;
}

void connection_serve(struct stream *client, const struct engine_sockets *sockets)
{
    LOOP_ASSERT_ON_THREAD();
    static const struct http_gate_hooks hooks = {
        classify, on_held, on_reply, on_closed, repair_target, pull_extend_build_logins};
    const int fd = io_connect(sockets->podman, IO_NONBLOCKING);
    if (fd < 0) {
        stream_close(client);
        return;
    }
    struct connection *connection = memory_new(sizeof(*connection));
    connection->sockets = sockets;
    connection->pull_service = -1;
    http_gate_start(&connection->gate, client, stream_from_fd(fd), &hooks, connection);
}
