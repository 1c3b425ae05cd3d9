#include "cli/client/client.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "cli/client/autostart.h"
#include "cli/client/caller.h"
#include "cli/client/suspension.h"
#include "common/os/io.h"
#include "common/protocol/control.h"
#include "common/text.h"

enum {
    ATTEMPTS = 3,
    /* yardd also bounds a page by its bytes. */
    PAGE_ITEMS = 1000,
};

int client_connect(const struct client *client, struct error *error)
{
    if (!client->scoped_socket)
        return autostart_connect(!client->never_starts, error);
    const int fd = io_connect(client->scoped_socket, IO_BLOCKING);
    return fd >= 0 ? fd : error_errno(error, "cannot connect to %s", client->scoped_socket);
}

/* Only a request that was never read is safe to send again. */
static int went_away(bool unread, struct error *error)
{
    error_set(error, unread ? ERROR_UNHEARD : ERROR_FAILED,
              "yardd went away: the connection to yard's background process was closed");
    return error_hint(error, "run the command again; VMs and their data are not affected");
}

int client_send(const struct client *client, int fd, const char *operation, json_t *fields,
                struct error *error)
{
    json_auto_t *request = json_pack("{si ss}", "version", CONTROL_VERSION, "op", operation);
    if (!client->scoped_socket) {
        json_object_set_new(request, "settings", caller_settings());
        json_object_set_new(request, "folder", caller_folder());
        if (caller_workspace())
            json_object_set_new(request, "workspace", json_printable(caller_workspace()));
    }
    if (client->wants_progress)
        json_object_set_new(request, "progress", json_true());
    json_object_update(request, fields);
    json_decref(fields);
    /* Once sent, it would be carried out whenever yardd goes on, long after it had failed here. */
    if (suspension_check(fd, error) < 0)
        return -1;
    AUTO_BUFFER struct buffer line = {0};
    control_put(&line, request);
    while (line.length) {
        const ssize_t count = send(fd, line.data, line.length, MSG_NOSIGNAL);
        if (count > 0)
            buffer_drop(&line, (size_t)count);
        else if (errno != EINTR)
            return went_away(errno == EPIPE, error);
    }
    return 0;
}

void client_cancel(int fd)
{
    static const char line[] = "{\"op\":\"cancel\"}\n";
    const int saved = errno;
    send(fd, line, sizeof(line) - 1, MSG_NOSIGNAL);
    errno = saved;
}

static int await_input(int fd, struct error *error)
{
    while (poll(&(struct pollfd){fd, POLLIN, 0}, 1, SUSPENSION_LOOK_MS) <= 0)
        if (suspension_check(fd, error) < 0)
            return error_wrap(error, "the request was sent, and may yet be carried out");
    return 0;
}

/* It looks before it reads, so as to take nothing past the end of the line. */
static json_t *read_message(int fd, struct error *error)
{
    AUTO_BUFFER struct buffer input = {0};
    char block[16384];
    json_t *message;
    while (control_take(&input, &message, error) == 0) {
        if (await_input(fd, error) < 0)
            return NULL;
        ssize_t count = recv(fd, block, sizeof(block), MSG_PEEK);
        const char *end = count > 0 ? memchr(block, '\n', (size_t)count) : NULL;
        if (count > 0)
            count = recv(fd, block, (size_t)(end ? end - block + 1 : count), 0);
        if (count < 0 && errno == EINTR)
            continue;
        if (count <= 0) {
            went_away(count < 0 && errno == ECONNRESET, error);
            return NULL;
        }
        buffer_add(&input, block, (size_t)count);
    }
    return message;
}

static void pass_on_news(const struct client *client, const json_t *message)
{
    static const char *const types[] = {[TASK_STEP] = "step",
                                        [TASK_DETAIL] = "detail",
                                        [TASK_NOTICE] = "notice",
                                        [TASK_TRACE] = "trace",
                                        [TASK_PROGRESS] = "progress"};
    for (size_t i = 0; i < COUNT_OF(types) && client->news; i++)
        if (text_equal(json_text(message, "type"), types[i]))
            client->news(client->context, (enum task_news)i, json_text(message, "text"));
}

static json_t *result_of(const json_t *message, const struct buffer *parts, struct error *error)
{
    json_auto_t *result = json_flag(message, "in_parts")
                              ? json_loadb(buffer_text(parts), parts->length, 0, NULL)
                              : json_incref(json_at(message, "result"));
    if (json_is_object(result))
        return json_incref(result);
    error_record(error, ERROR_PROTOCOL, "yardd sent a result that is not a JSON object");
    return NULL;
}

json_t *client_await(const struct client *client, int fd, struct error *error)
{
    AUTO_BUFFER struct buffer parts = {0};
    for (;;) {
        json_auto_t *message = read_message(fd, error);
        if (!message)
            return NULL;
        const char *type = json_text(message, "type");
        if (text_equal(type, "result"))
            return result_of(message, &parts, error);
        if (text_equal(type, "error")) {
            control_to_error(message, error);
            return NULL;
        }
        if (text_equal(type, "part"))
            buffer_add_text(&parts, json_text(message, "text"));
        pass_on_news(client, message);
    }
}

static json_t *try_open(const struct client *client, const char *operation, json_t *fields, int *fd,
                        struct error *error)
{
    AUTO_CLOSE int connection = client_connect(client, error);
    if (connection < 0)
        return NULL;
    if (client_send(client, connection, operation, json_incref(fields), error) < 0)
        return NULL;
    json_t *result = client_await(client, connection, error);
    if (result)
        *fd = memory_take_fd(&connection);
    return result;
}

/* A yardd that is ending still takes connections for a moment. */
json_t *client_open(const struct client *client, const char *operation, json_t *fields, int *fd,
                    struct error *error)
{
    json_auto_t *owned = fields;
    *fd = -1;
    for (int attempt = 1;; attempt++) {
        json_t *result = try_open(client, operation, owned, fd, error);
        if (result || error->code != ERROR_UNHEARD || attempt == ATTEMPTS)
            return result;
    }
}

json_t *client_call(const struct client *client, const char *operation, json_t *fields,
                    struct error *error)
{
    AUTO_CLOSE int fd = -1;
    return client_open(client, operation, fields, &fd, error);
}

static void add_page(json_t *whole, json_t *page)
{
    const char *key;
    json_t *value;
    json_object_foreach (page, key, value)
        if (json_is_array(value))
            json_array_extend(json_object_get(whole, key), value);
    json_object_set_new(whole, "next", json_string(json_text(page, "next")));
}

/* A yardd from before paging ignores `limit`. It gives the whole list, and no `next`. */
json_t *client_list_through(client_requester *requester, void *context, const char *operation,
                            json_t *fields, struct error *error)
{
    json_auto_t *request = fields ? fields : json_object();
    if (!json_at(request, "limit"))
        json_object_set_new(request, "limit", json_integer(PAGE_ITEMS));
    json_auto_t *whole = requester(context, operation, json_incref(request), error);
    if (!whole)
        return NULL;
    while (*json_text(whole, "next")) {
        json_object_set(request, "after", json_at(whole, "next"));
        json_auto_t *page = requester(context, operation, json_incref(request), error);
        if (!page)
            return NULL;
        add_page(whole, page);
    }
    json_object_del(whole, "next");
    return json_incref(whole);
}

static json_t *request_page(void *client, const char *operation, json_t *fields,
                            struct error *error)
{
    return client_call(client, operation, fields, error);
}

json_t *client_list(const struct client *client, const char *operation, json_t *fields,
                    struct error *error)
{
    return client_list_through(request_page, (void *)client, operation, fields, error);
}

int client_subscribe(const struct client *client, json_t *fields, struct error *error)
{
    int fd;
    json_decref(client_open(client, "subscribe", fields, &fd, error));
    return fd;
}

json_t *client_next_event(int fd, struct error *error)
{
    for (;;) {
        json_auto_t *message = read_message(fd, error);
        if (!message)
            return NULL;
        const char *type = json_text(message, "type");
        if (text_equal(type, "event") || text_equal(type, "missed"))
            return json_incref(message);
        if (text_equal(type, "error")) {
            control_to_error(message, error);
            return NULL;
        }
    }
}
