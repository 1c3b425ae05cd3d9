#include "guest/builder/client/session.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/os/io.h"
#include "common/protocol/build_session.h"
#include "common/text.h"
#include "guest/builder/wire/tunnel.h"

enum {
    ARRIVAL_WAIT_MS = 60000,
    ARRIVAL_STEP_MS = 10,
};

struct session {
    struct session *next;
    const char *name;
    struct grpc_connection *connection;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct session *sessions;

void session_serve(int fd, const char *name)
{
    struct session session = {.name = name, .connection = grpc_connection_new(fd, NULL)};
    pthread_mutex_lock(&lock);
    session.next = sessions;
    sessions = &session;
    pthread_mutex_unlock(&lock);

    grpc_connection_run(session.connection);

    pthread_mutex_lock(&lock);
    struct session **link = &sessions;
    while (*link != &session)
        link = &(*link)->next;
    *link = session.next;
    pthread_mutex_unlock(&lock);
    grpc_connection_release(session.connection);
}

struct inner_end {
    int fd;
    const char *name;
};

static void *serve_inner_end(void *context)
{
    const struct inner_end *end = context;
    session_serve(end->fd, end->name);
    return NULL;
}

int session_serve_call(struct grpc_call *call, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(error, "cannot open the session");
    AUTO_CLOSE int outer = ends[0];
    struct inner_end inner = {ends[1], grpc_header(call, "x-docker-expose-session-uuid")};
    pthread_t thread;
    if (pthread_create(&thread, NULL, serve_inner_end, &inner) != 0) {
        close(inner.fd);
        return error_fail(error, "cannot start a thread for the session");
    }
    tunnel_run(call, outer);
    pthread_join(thread, NULL);
    return 0;
}

static struct grpc_connection *look_up(const char *name)
{
    pthread_mutex_lock(&lock);
    const struct session *session = sessions;
    while (session && !text_equal(session->name, name))
        session = session->next;
    struct grpc_connection *found = session ? grpc_connection_hold(session->connection) : NULL;
    pthread_mutex_unlock(&lock);
    return found;
}

struct grpc_connection *session_find(const char *name, const struct task *task, struct error *error)
{
    for (int waited = 0; waited < ARRIVAL_WAIT_MS; waited += ARRIVAL_STEP_MS) {
        struct grpc_connection *found = look_up(name);
        if (found || task_sleep(task, ARRIVAL_STEP_MS, error) < 0)
            return found;
    }
    error_fail(error, "the client did not open its session");
    return NULL;
}

void session_release_at(struct grpc_connection **session)
{
    if (*session)
        grpc_connection_release(*session);
    *session = NULL;
}

int session_ask(struct grpc_connection *session, const char *method, const char *text,
                struct buffer *reply, struct error *error)
{
    AUTO_CALL struct grpc_call *call = grpc_open(session, method, NULL);
    AUTO_BUFFER struct buffer request = {0};
    protobuf_put_text(&request, 1, text);
    /* If the call has ended already, the reply says why. */
    grpc_send(call, &request, error);
    grpc_end_sending(call);
    const int received = grpc_receive(call, reply, error);
    if (received >= 0)
        return received;
    const enum grpc_status status = grpc_status_of(call);
    return status == GRPC_NOT_FOUND || status == GRPC_UNIMPLEMENTED ? 0 : -1;
}

int session_read_secret(struct grpc_connection *session, const char *id, struct buffer *secret,
                        struct error *error)
{
    AUTO_BUFFER struct buffer reply = {0};
    const int found = session_ask(session, BUILD_SESSION_SECRET, id, &reply, error);
    if (found < 0)
        return error_wrap(error, "cannot get the secret %s", id);
    const struct bytes data = protobuf_bytes(protobuf_view(&reply), 1);
    buffer_add(secret, data.data, data.length);
    return found;
}

int session_download(struct grpc_connection *session, const char *url_path, const char *path,
                     struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(error, "cannot create %s", path);
    AUTO_TEXT_LIST struct text_list headers = {0};
    text_list_add(&headers, "urlpath");
    text_list_add(&headers, url_path);
    AUTO_CALL struct grpc_call *call = grpc_open(session, BUILD_SESSION_UPLOAD, &headers);
    AUTO_BUFFER struct buffer message = {0};
    int received;
    while ((received = grpc_receive(call, &message, error)) > 0) {
        const struct bytes data = protobuf_bytes(protobuf_view(&message), 1);
        if (io_write(fd, data.data, data.length) < 0)
            return error_errno(error, "cannot write %s", path);
    }
    return received;
}
