#include "guest/builder/wire/event.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/log.h"

int event_new(void)
{
    const int event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (event < 0) {
        log_line("yard-builder: cannot make a descriptor: %s", strerror(errno));
        _exit(1);
    }
    return event;
}

void event_raise(int event)
{
    eventfd_write(event, 1);
}

bool event_wait(int event, int other, int timeout_ms)
{
    struct pollfd watched[] = {{.fd = event, .events = POLLIN}, {.fd = other, .events = POLLIN}};
    while (poll(watched, COUNT_OF(watched), timeout_ms) < 0 && errno == EINTR)
        continue;
    return watched[0].revents != 0;
}
