#include "egress/resolver/service.h"

#include <errno.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>

#include "common/os/io.h"
#include "common/os/system.h"
#include "common/text.h"
#include "egress/resolver/messages.h"

enum {
    STACK_SIZE = 1024 * 1024
};

static struct {
    int fd;
    pthread_mutex_t reading, writing;
    sem_t over;
    atomic_uint threads, idle_threads;
} service = {.reading = PTHREAD_MUTEX_INITIALIZER, .writing = PTHREAD_MUTEX_INITIALIZER};

/* If the interfaces cannot be read, every address counts as the host's: the safe side. */
static void mark_own(struct resolver_addresses *addresses)
{
    struct ifaddrs *interfaces = NULL;
    const bool unknown = getifaddrs(&interfaces) < 0;
    for (size_t i = 0; i < addresses->count; i++) {
        struct resolver_address *item = &addresses->items[i];
        const struct address real = address_unwrap(&item->address);
        item->host_owned = unknown;
        for (const struct ifaddrs *entry = interfaces; entry; entry = entry->ifa_next) {
            struct address own;
            if (address_from_socket(entry->ifa_addr, &own) && address_equal(&own, &real))
                item->host_owned = true;
        }
    }
    freeifaddrs(interfaces);
}

static enum system_dns_code find_addresses(const char *host, struct resolver_addresses *addresses)
{
    if (text_equal(host, "localhost")) {
        *addresses = resolver_loopback();
        return DNS_FOUND;
    }
    struct addrinfo *found = NULL;
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    const int failure = getaddrinfo(host, NULL, &hints, &found);
    if (failure == EAI_NODATA)
        return DNS_FOUND;
    if (failure)
        return failure == EAI_NONAME ? DNS_NO_SUCH_NAME : DNS_FAILED;
    for (const struct addrinfo *entry = found; entry; entry = entry->ai_next) {
        if (addresses->count == RESOLVER_ADDRESS_LIMIT)
            break;
        if (address_from_socket(entry->ai_addr, &addresses->items[addresses->count].address))
            addresses->count++;
    }
    freeaddrinfo(found);
    mark_own(addresses);
    return DNS_FOUND;
}

static enum system_dns_code find_records(const char *name, int type, struct buffer *records)
{
    AUTO_FREE uint8_t *answer = memory_new(RESOLVER_RECORDS_LIMIT);
    const size_t length = system_ask_resolver(name, type, answer, RESOLVER_RECORDS_LIMIT);
    buffer_add(records, answer, length);
    return length ? DNS_FOUND : DNS_FAILED;
}

static void send_reply(const struct resolver_reply *reply, const struct buffer *records)
{
    AUTO_BUFFER struct buffer message = {0};
    const uint16_t length = htons((uint16_t)(sizeof(*reply) + records->length));
    buffer_add(&message, &length, sizeof(length));
    buffer_add(&message, reply, sizeof(*reply));
    buffer_add(&message, buffer_text(records), records->length);
    pthread_mutex_lock(&service.writing);
    io_write(service.fd, message.data, message.length);
    pthread_mutex_unlock(&service.writing);
}

/* The asker may have been taken over, so its request is checked again. */
static void answer(struct resolver_request *request)
{
    struct resolver_reply reply = {.slot = request->slot};
    AUTO_BUFFER struct buffer records = {0};
    char host[HOST_NAME_SIZE];
    request->host[sizeof(request->host) - 1] = '\0';
    if (!resolver_type_is_served(request->type) || !endpoint_clean_host(request->host, host))
        reply.code = DNS_MALFORMED;
    else if (request->type == RESOLVER_ADDRESSES)
        reply.code = find_addresses(host, &reply.addresses);
    else
        reply.code = find_records(host, (int)request->type, &records);
    send_reply(&reply, &records);
}

static bool take_request(struct resolver_request *request)
{
    char message[sizeof(uint16_t) + sizeof(*request)];
    ssize_t count;
    pthread_mutex_lock(&service.reading);
    do
        count = recv(service.fd, message, sizeof(message), MSG_WAITALL);
    while (count < 0 && errno == EINTR);
    pthread_mutex_unlock(&service.reading);
    if (count != sizeof(message))
        return false;
    memcpy(request, message + sizeof(uint16_t), sizeof(*request));
    return true;
}

static int start_thread(void);

/* The last idle thread starts another before it goes to work. If it cannot, requests wait. */
static void *serve(void *context)
{
    (void)context;
    struct resolver_request request;
    while (take_request(&request)) {
        if (--service.idle_threads == 0 && service.threads < RESOLVER_THREADS)
            start_thread();
        answer(&request);
        service.idle_threads++;
    }
    sem_post(&service.over);
    return NULL;
}

/* Gives 0 or an errno. */
static int start_thread(void)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    service.threads++;
    service.idle_threads++;
    const int failure = pthread_create(&thread, &attributes, serve, NULL);
    pthread_attr_destroy(&attributes);
    if (failure) {
        service.threads--;
        service.idle_threads--;
    }
    return failure;
}

int resolver_service_run(int fd, struct error *error)
{
    service.fd = fd;
    sem_init(&service.over, 0, 0);
    system_tune_allocator();
    const int failure = start_thread();
    if (failure)
        return error_fail(error, "it cannot start a thread: %s", strerror(failure));
    while (sem_wait(&service.over) < 0)
        continue;
    return 0;
}
