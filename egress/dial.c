#include "egress/dial.h"

#include <errno.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <poll.h>

#include "common/memory.h"
#include "common/os/clock.h"
#include "common/text.h"

enum {
    HEAD_START_MS = 250,
    TIMEOUT_MS = 30000
};

/* If the interfaces cannot be read, every address counts as the host's: the safe side. */
static void mark_own(struct dial_targets *targets)
{
    struct ifaddrs *interfaces = NULL;
    const bool unknown = getifaddrs(&interfaces) < 0;
    for (size_t i = 0; i < targets->count; i++) {
        struct dial_target *target = &targets->items[i];
        const struct address real = address_unwrap(&target->address);
        struct address own;
        target->host_owned = unknown;
        for (const struct ifaddrs *interface = interfaces; interface;
             interface = interface->ifa_next)
            target->host_owned |=
                address_from_socket(interface->ifa_addr, &own) && address_equal(&own, &real);
    }
    freeifaddrs(interfaces);
}

int dial_resolve(const char *host, struct dial_targets *targets)
{
    *targets = (struct dial_targets){0};
    if (text_equal(host, "localhost")) {
        address_parse("127.0.0.1", &targets->items[targets->count++].address);
        address_parse("::1", &targets->items[targets->count++].address);
        return 0;
    }
    struct addrinfo *found = NULL;
    const int failure =
        getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (failure)
        return failure;
    for (const struct addrinfo *entry = found; entry && targets->count < DIAL_TARGET_LIMIT;
         entry = entry->ai_next)
        targets->count +=
            address_from_socket(entry->ai_addr, &targets->items[targets->count].address);
    freeaddrinfo(found);
    mark_own(targets);
    return 0;
}

/* Closes the attempts that failed. Gives the index of one that succeeded, or `count`. */
static size_t find_connected(struct pollfd *attempts, size_t count, size_t *open)
{
    for (size_t i = 0; i < count; i++) {
        if (attempts[i].revents == POLLOUT)
            return i;
        if (attempts[i].revents) {
            memory_close_at(&attempts[i].fd);
            (*open)--;
        }
    }
    return count;
}

/* Each address gets a short head start on the next, so that a dead IPv6 route costs little. */
int dial_first(const struct dial_targets *targets, const struct endpoint *endpoint, size_t *chosen)
{
    struct pollfd attempts[DIAL_TARGET_LIMIT];
    size_t started = 0, open = 0;
    int fd = -1;
    for (const int64_t deadline = clock_now() + TIMEOUT_MS; fd < 0 && clock_now() < deadline;) {
        if (started < targets->count) {
            const int attempt = address_connect(&targets->items[started].address, endpoint->port,
                                                endpoint->transport);
            attempts[started++] = (struct pollfd){attempt, POLLOUT, 0};
            open += attempt >= 0;
        } else if (open == 0) {
            break;
        }
        if (open == 0 || poll(attempts, (nfds_t)started, HEAD_START_MS) <= 0)
            continue;
        const size_t index = find_connected(attempts, started, &open);
        if (index < started) {
            *chosen = index;
            fd = memory_take_fd(&attempts[index].fd);
        }
    }
    for (size_t i = 0; i < started; i++)
        memory_close_at(&attempts[i].fd);
    return fd;
}
