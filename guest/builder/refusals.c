#include "guest/builder/refusals.h"

#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/os/clock.h"
#include "common/os/io.h"
#include "common/text.h"

enum {
    CONNECTION_LIMIT = 64,
    ANSWER_LIMIT = 16384,
    ANSWER_MS = 30000,
    REASON_LIMIT = 2500,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* The oldest comes first, and yardd tells it the most. */
static int connections[CONNECTION_LIMIT];
static size_t connection_count;

static int take_at(size_t index)
{
    const int fd = connections[index];
    connection_count--;
    memmove(&connections[index], &connections[index + 1],
            (connection_count - index) * sizeof(*connections));
    return fd;
}

/* yardd says nothing unasked, so a connection that can be read has ended. */
static void drop_ended(void)
{
    for (size_t i = connection_count; i-- > 0;)
        if (poll(&(struct pollfd){.fd = connections[i], .events = POLLIN}, 1, 0) != 0)
            close(take_at(i));
}

void refusals_keep_connection(int fd)
{
    pthread_mutex_lock(&lock);
    drop_ended();
    if (connection_count < CONNECTION_LIMIT)
        connections[connection_count++] = fd;
    else
        close(fd);
    pthread_mutex_unlock(&lock);
}

static int take_oldest(void)
{
    pthread_mutex_lock(&lock);
    drop_ended();
    const int fd = connection_count ? take_at(0) : -1;
    pthread_mutex_unlock(&lock);
    return fd;
}

void refusals_add_hints(int64_t begun, struct error *error)
{
    /* A client hands the error of one call back to the builder, and so it ends a second one. */
    if (error->code == ERROR_CANCELLED || strstr(error->message, "\nyard refused "))
        return;
    AUTO_CLOSE int fd = take_oldest();
    AUTO_FREE char *question = text_format("%jd", (intmax_t)(clock_now() - begun));
    if (fd < 0 || io_write(fd, question, strlen(question)) < 0 || shutdown(fd, SHUT_WR) < 0)
        return;
    AUTO_BUFFER struct buffer hints = {0};
    struct error ignored;
    if (io_read_all(fd, ANSWER_LIMIT, &hints, NULL, ANSWER_MS, &ignored) < 0 || !hints.length)
        return;
    AUTO_FREE char *reason = text_copy(error->message);
    error_fail(error, "%.*s%s", REASON_LIMIT, reason, buffer_text(&hints));
}
