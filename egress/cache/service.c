/*
 * The cache has no error messages. Where it cannot help, it hangs up. If that is at an image's
 * manifest, podman turns to the registry itself. Later in a pull, podman begins again instead; so
 * the next request for a manifest of that repository is not answered either.
 */
#include "egress/cache/service.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "egress/cache/blob.h"
#include "egress/cache/messages.h"
#include "egress/cache/pass_through.h"
#include "egress/cache/sockets.h"
#include "egress/cache/upstream.h"
#include "egress/supervisor/protocol.h"
#include "store/blobs/blob_list.h"

enum {
    HEAD_MS = 60000,
    FAILURE_LIMIT = 64,
    FAILURE_MS = 60000,
    STACK_BYTES = 1024 * 1024,
    /* A thread can outlive its request, while it waits for a registry. */
    THREAD_LIMIT = 2 * CACHE_CLIENT_LIMIT,
};

struct client {
    struct endpoint registry;
    int fd;
};

static struct blob_store store;
static _Atomic unsigned thread_count;
/* The repositories in which a pull has lately failed halfway. */
static struct {
    pthread_mutex_t lock;
    struct {
        struct digest_text repository;
        int64_t until;
    } items[FAILURE_LIMIT];
    size_t next;
} failures = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct digest_text name_repository(const struct client *client,
                                          const struct cache_request *request)
{
    AUTO_FREE char *url =
        text_format("%s:%u/%s", client->registry.host, client->registry.port, request->repository);
    return digest_of_text(url, BLOB_DIGEST_LENGTH);
}

static void note_failure(struct digest_text repository)
{
    pthread_mutex_lock(&failures.lock);
    failures.items[failures.next].repository = repository;
    failures.items[failures.next].until = clock_now() + FAILURE_MS;
    failures.next = (failures.next + 1) % FAILURE_LIMIT;
    pthread_mutex_unlock(&failures.lock);
}

/* Gives whether there was one, and forgets it. */
static bool take_failure(struct digest_text repository)
{
    bool found = false;
    pthread_mutex_lock(&failures.lock);
    for (size_t i = 0; i < FAILURE_LIMIT; i++) {
        if (!text_equal(failures.items[i].repository.text, repository.text))
            continue;
        found |= failures.items[i].until > clock_now();
        failures.items[i].until = 0;
    }
    pthread_mutex_unlock(&failures.lock);
    return found;
}

static void answer(const struct client *client, const struct cache_request *request)
{
    struct cache_reply reply = {.fd = client->fd};
    if (request->kind == CACHE_REQUEST_MANIFEST && take_failure(name_repository(client, request)))
        return;
    const bool by_digest = cache_request_sha256(request) != NULL;
    const bool is_blob = request->kind == CACHE_REQUEST_BLOB;
    const bool is_whole = is_blob && by_digest
                              ? blob_serve(&store, &client->registry, request, &reply)
                              : pass_through_serve(&client->registry, request, &reply);
    if (!is_whole && !reply.guest_is_gone && (is_blob || by_digest))
        note_failure(name_repository(client, request));
}

/* The reader bounds the head's length. */
static bool read_head(int fd, struct http_reader *reader)
{
    const int64_t deadline = clock_now() + HEAD_MS;
    for (int64_t left = HEAD_MS; left > 0; left = deadline - clock_now()) {
        char block[4096];
        struct pollfd wait = {.fd = fd, .events = POLLIN};
        const ssize_t count = poll(&wait, 1, (int)left) == 1 ? read(fd, block, sizeof(block)) : 0;
        if (count <= 0)
            return false;
        for (size_t taken = 0, used = 0; taken < (size_t)count; taken += used) {
            const enum http_piece piece =
                http_reader_feed(reader, block + taken, (size_t)count - taken, &used);
            if (piece != HTTP_PARTIAL_HEAD)
                return piece == HTTP_WHOLE_HEAD;
        }
    }
    return false;
}

static void *serve(void *context)
{
    AUTO_FREE struct client *client = context;
    struct http_reader reader = {0};
    AUTO_CACHE_REQUEST struct cache_request request = {0};
    if (read_head(client->fd, &reader) && cache_request_parse(&reader, &request))
        answer(client, &request);
    http_reader_free(&reader);
    close(client->fd);
    thread_count--;
    return NULL;
}

static void accept_client(struct cache_message *message, const pthread_attr_t *attributes)
{
    AUTO_CLOSE int fd = cache_sockets_accept();
    struct endpoint registry;
    if (fd < 0 || thread_count >= THREAD_LIMIT || !cache_message_endpoint(message, &registry))
        return;
    struct client *client = memory_new(sizeof(*client));
    *client = (struct client){registry, fd};
    pthread_t thread;
    thread_count++;
    if (pthread_create(&thread, attributes, serve, client) == 0) {
        memory_take_fd(&fd);
        return;
    }
    thread_count--;
    free(client);
}

int cache_service_prepare(const char *cache, const char *size, const char *certificate_file,
                          struct error *error)
{
    if (!text_to_number(size, INT64_MAX, &store.limit))
        return error_fail(error, "\"%s\" is no size", size);
    AUTO_FREE char *folder = path_join(cache, BLOB_FOLDER);
    if (file_make_folders(folder, 0700, error) < 0)
        return -1;
    if (upstream_prepare(certificate_file, error) < 0)
        return -1;
    store.folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return store.folder < 0 ? error_errno(error, "cannot open %s", folder) : store.folder;
}

void cache_service_run(void)
{
    /* The limit may have been lowered, and an earlier process may have been killed. */
    blob_list_trim(store.folder, store.limit);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    struct cache_message message;
    while (recv(EGRESS_MESSAGES_FD, &message, sizeof(message), MSG_WAITALL) == sizeof(message))
        accept_client(&message, &attributes);
    pthread_attr_destroy(&attributes);
}
