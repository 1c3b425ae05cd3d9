#include "tests/net_probe/trial.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *label = "net-probe";

void trial_begin(const char *line)
{
    label = line;
}

noreturn void trial_conclude(const char *format, ...)
{
    char result[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result, sizeof(result), format, arguments);
    va_end(arguments);
    /* It is one write, so the lines of trials that end together do not mix. */
    dprintf(STDOUT_FILENO, "%s|%s\n", label, result);
    _exit(0);
}

const char *trial_error_text(int64_t error)
{
    switch (error) {
    case 0:
    case ENODATA:
        return "closed";
    case ECONNREFUSED:
        return "refused";
    case ECONNRESET:
        return "reset";
    case ETIMEDOUT:
        return "timed out";
    case EHOSTUNREACH:
        return "host unreachable";
    case ENETUNREACH:
        return "network unreachable";
    case EPIPE:
        return "broken pipe";
    default:
        return strerror((int)error);
    }
}

const char *trial_lookup_text(int failure)
{
    switch (failure) {
    case 0:
        return "found";
    case EAI_NONAME:
        return "no such name";
    case EAI_NODATA:
        return "no address";
    case EAI_AGAIN:
        return "try again";
    default:
        return gai_strerror(failure);
    }
}

const struct addrinfo *trial_resolve(const char *host, unsigned port, int type)
{
    char service[16];
    struct addrinfo *found;
    snprintf(service, sizeof(service), "%u", port);
    const int failure = getaddrinfo(host, service, &(struct addrinfo){.ai_socktype = type}, &found);
    if (failure)
        trial_conclude("%s", trial_lookup_text(failure));
    return found;
}

int trial_connect(const char *host, unsigned port, int type)
{
    const struct addrinfo *address = trial_resolve(host, port, type);
    const int fd = socket(address->ai_family, type, 0);
    trial_require(fd >= 0);
    if (connect(fd, address->ai_addr, address->ai_addrlen) < 0)
        trial_conclude("connect: %s", trial_error_text(errno));
    return fd;
}

bool trial_await_input(int fd, unsigned seconds)
{
    const int ready = poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, (int)seconds * 1000);
    trial_require(ready >= 0);
    return ready > 0;
}
