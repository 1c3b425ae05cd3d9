/*
 * getaddrinfo cannot be cancelled. So each name has a detached thread, which shares nothing with
 * the caller and sends its answer through a pipe that may be closed by then.
 */
#include "daemon/init/network/host_lookup.h"

#include <fcntl.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/net/endpoint.h"
#include "common/os/io.h"
#include "common/os/system.h"
#include "common/text.h"

enum {
    LOOKUP_MS = 4000
};

struct question {
    char host[HOST_NAME_SIZE];
    size_t index;
    int fd;
};

/* Small enough for a pipe to keep it in one piece. */
struct answer {
    size_t index;
    struct address address;
    enum address_class address_class;
};

static bool is_own(const struct address *address)
{
    struct ifaddrs *interfaces;
    if (getifaddrs(&interfaces) < 0)
        return true;
    bool found = false;
    struct address own;
    for (const struct ifaddrs *entry = interfaces; entry && !found; entry = entry->ifa_next)
        found = address_from_socket(entry->ifa_addr, &own) && address_equal(&own, address);
    freeifaddrs(interfaces);
    return found;
}

static enum address_class classify(const struct address *address)
{
    const struct address real = address_unwrap(address);
    const enum address_class class = address_classify(&real, NULL);
    return class == ADDRESS_PUBLIC && is_own(&real) ? ADDRESS_PRIVATE : class;
}

static void send_answer(const struct question *question, const struct addrinfo *entries)
{
    struct answer answer = {.index = question->index};
    if (!address_from_socket(entries->ai_addr, &answer.address))
        return;
    struct address address;
    for (const struct addrinfo *entry = entries; entry; entry = entry->ai_next)
        if (answer.address_class == ADDRESS_PUBLIC && address_from_socket(entry->ai_addr, &address))
            answer.address_class = classify(&address);
    io_write(question->fd, &answer, sizeof(answer));
}

static void *look_up(void *context)
{
    AUTO_FREE struct question *question = context;
    const struct addrinfo wanted = {.ai_socktype = SOCK_STREAM};
    struct addrinfo *entries;
    if (getaddrinfo(question->host, NULL, &wanted, &entries) == 0) {
        send_answer(question, entries);
        freeaddrinfo(entries);
    }
    close(question->fd);
    return NULL;
}

static void start(const char *host, size_t index, int fd)
{
    struct question *question = memory_new(sizeof(*question));
    text_store(question->host, sizeof(question->host), host);
    question->index = index;
    question->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    pthread_t thread;
    if (question->fd >= 0 && pthread_create(&thread, NULL, look_up, question) == 0) {
        pthread_detach(thread);
        return;
    }
    memory_close_at(&question->fd);
    free(question);
}

void host_lookup_all(struct host_lookup *lookups, size_t count, const struct task *task)
{
    int ends[2];
    if (system_pipe(ends) < 0)
        return;
    AUTO_CLOSE int reader = ends[0];
    for (size_t i = 0; i < count; i++)
        start(lookups[i].host, i, ends[1]);
    close(ends[1]);

    const struct task limited = task_within(task, LOOKUP_MS);
    struct error ignored;
    while (task_wait(&limited, reader, POLLIN, TASK_FOREVER, &ignored) > 0) {
        struct answer answer;
        if (read(reader, &answer, sizeof(answer)) != sizeof(answer) || answer.index >= count)
            return;
        lookups[answer.index].found = true;
        lookups[answer.index].address = answer.address;
        lookups[answer.index].address_class = answer.address_class;
    }
}
