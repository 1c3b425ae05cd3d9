/*
 * A scope is bound to a socket, so that no request has anything to present or to forge. The socket
 * lasts as long as the connection that asked for it.
 *
 * Each of its clients is served through a relay that the socket owns. So when the socket goes, its
 * requests, subscriptions and sessions are all cut off, wherever their connections have got to.
 */
#include "daemon/control/policy/scoped_socket.h"

#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

#include "common/digest.h"
#include "common/loop/listener.h"
#include "common/loop/relay.h"
#include "common/os/file.h"
#include "common/os/io.h"
#include "common/os/path.h"
#include "common/os/system.h"
#include "common/protocol/control.h"
#include "common/text.h"
#include "daemon/control/operations.h"
#include "daemon/control/request/feed.h"
#include "store/home.h"

#define PREFIX "scope-"

enum {
    CLIENT_LIMIT = 128
};

struct scoped_client {
    struct scoped_socket *socket;
    struct relay *relay;
    LIST_ENTRY(scoped_client) entry;
};

struct scoped_socket {
    struct scope *scope;
    char *path;
    int fd;
    struct listener *listener;
    LIST_HEAD(, scoped_client) clients;
    size_t client_count;
};

static scoped_socket_server *server;

static int remove_if_scoped(void *context, const char *folder, const char *name)
{
    (void)context;
    AUTO_FREE char *path = path_join(folder, name);
    if (text_starts(name, PREFIX))
        unlink(path);
    return 0;
}

void scoped_socket_prepare(scoped_socket_server *serve)
{
    LOOP_ASSERT_ON_THREAD();
    server = serve;
    file_each(home_places()->run, remove_if_scoped, NULL);
}

static void forget_client(void *context)
{
    struct scoped_client *client = context;
    client->socket->client_count--;
    LIST_REMOVE(client, entry);
    free(client);
}

static int admit(const struct scoped_socket *socket, int fd, int ends[2], struct error *error)
{
    if (!io_peer_is_self(fd))
        return error_set(error, ERROR_PROTOCOL, "this yardd belongs to another user");
    if (socket->client_count >= CLIENT_LIMIT)
        return error_set(error, ERROR_BUSY, "this socket already has %d connections", CLIENT_LIMIT);
    if (system_socket_pair(ends) < 0)
        return error_errno(error, "yardd cannot take another request");
    return 0;
}

static void turn_away(int fd, const struct error *error)
{
    AUTO_BUFFER struct buffer line = {0};
    json_auto_t *message = control_from_error(error);
    control_put(&line, message);
    /* A new connection has room for one line, so this does not wait. */
    io_write(fd, line.data, line.length);
    close(fd);
}

static void on_accepted(void *context, int fd)
{
    LOOP_ASSERT_ON_THREAD();
    struct scoped_socket *socket = context;
    struct error error;
    int ends[2];
    if (admit(socket, fd, ends, &error) < 0) {
        turn_away(fd, &error);
        return;
    }
    struct scoped_client *client = memory_new(sizeof(*client));
    client->socket = socket;
    client->relay = relay_start(stream_from_fd(fd), stream_from_fd(ends[0]),
                                &(struct relay_hooks){.closed = forget_client}, client);
    LIST_INSERT_HEAD(&socket->clients, client, entry);
    socket->client_count++;
    server(ends[1], scope_copy(socket->scope));
}

static void *start_accepting(struct feed *feed, void *context)
{
    (void)feed;
    struct scoped_socket *socket = context;
    socket->listener = listener_new(memory_take_fd(&socket->fd), on_accepted, socket);
    return socket;
}

static void free_socket(struct scoped_socket *socket)
{
    unlink(socket->path);
    memory_close_at(&socket->fd);
    scope_free(socket->scope);
    free(socket->path);
    free(socket);
}

static void on_maker_left(void *context)
{
    LOOP_ASSERT_ON_THREAD();
    struct scoped_socket *socket = context;
    listener_free(socket->listener);
    for (struct scoped_client *client = LIST_FIRST(&socket->clients), *next; client;
         client = next) {
        next = LIST_NEXT(client, entry);
        relay_stop(client->relay);
        free(client);
    }
    free_socket(socket);
}

static int read_permissions(const struct request *request, struct scope *scope, struct error *error)
{
    const json_t *names = json_at(request->message, "permissions");
    if (!json_array_size(names))
        return error_set(error, ERROR_USAGE, "`scope` needs at least one name in `permissions`");
    for (size_t i = 0; i < json_array_size(names); i++)
        if (scope_permit(scope, json_text_item(names, i), error) < 0)
            return -1;
    return 0;
}

static int bind_to_project(struct request *request, struct scope *scope, struct error *error)
{
    if (scope->may[PERMISSION_ADMIN]) {
        error_set(
            error, ERROR_USAGE,
            "admin cannot be limited to one project, since it can share any folder with a VM");
        return error_hint(error, "leave it out, or set `all`");
    }
    if (request_locate(request, error) < 0)
        return -1;
    if (project_is_workspace(&request->project))
        return error_set(error, ERROR_USAGE,
                         "a scope is for a project with all its workspaces, not for one of them");
    if (request_register(request, error) < 0)
        return -1;
    text_store(scope->project, sizeof(scope->project), request->project.id);
    return json_object_set_new(request->result, "project", project_describe(&request->project));
}

static int open_socket(struct request *request, struct scoped_socket *socket, struct error *error)
{
    socket->fd = io_listen(socket->path, 0600);
    if (socket->fd < 0)
        return error_errno(error, "cannot listen on %s", socket->path);
    json_object_set_new(request->result, "socket", json_string(socket->path));
    return feed_open(request, start_accepting, on_maker_left, socket, error);
}

int operation_scope(struct request *request, struct error *error)
{
    struct scope scope = {.settings = request->settings,
                          .workspaces_only = json_flag(request->message, "workspaces_only")};
    if (scope.workspaces_only && json_flag(request->message, "all"))
        return error_set(error, ERROR_USAGE, "`workspaces_only` is for one project, not for `all`");
    json_object_set_new(request->result, "workspaces_only", json_boolean(scope.workspaces_only));
    if (read_permissions(request, &scope, error) < 0)
        return -1;
    if (!json_flag(request->message, "all") && bind_to_project(request, &scope, error) < 0)
        return -1;
    text_store(scope.name, sizeof(scope.name), digest_random(PROJECT_ID_LENGTH).text);

    struct scoped_socket *socket = memory_new(sizeof(*socket));
    socket->scope = scope_copy(&scope);
    socket->path = text_format("%s/" PREFIX "%s.sock", home_places()->run, scope.name);
    if (open_socket(request, socket, error) == 0)
        return 0;
    free_socket(socket);
    return -1;
}
