#include "common/os/io.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/os/system.h"

int io_write(int fd, const void *data, size_t length)
{
    const char *at = data;
    while (length) {
        const ssize_t count = write(fd, at, length);
        if (count >= 0) {
            at += count;
            length -= (size_t)count;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1);
        } else if (errno != EINTR) {
            return -1;
        }
    }
    return 0;
}

ssize_t io_read_some(int fd, struct buffer *into, const struct task *task, int timeout_ms,
                     struct error *error)
{
    struct patience patience = patience_of_task(task, timeout_ms);
    return io_read_within(fd, into, &patience, task, error);
}

ssize_t io_read_within(int fd, struct buffer *into, struct patience *patience,
                       const struct task *task, struct error *error)
{
    const int ready = patience_wait(patience, task, fd, POLLIN, error);
    if (ready <= 0)
        return ready < 0 ? -1 : error_fail(error, "no answer in time");
    char block[65536];
    const ssize_t count = read(fd, block, sizeof(block));
    if (count < 0)
        return errno == ECONNRESET ? 0 : error_errno(error, "cannot read");
    buffer_add(into, block, (size_t)count);
    return count;
}

int io_read_all(int fd, size_t limit, struct buffer *into, const struct task *task, int timeout_ms,
                struct error *error)
{
    struct patience patience = patience_of_task(task, timeout_ms);
    while (into->length <= limit) {
        const ssize_t count = io_read_within(fd, into, &patience, task, error);
        if (count <= 0)
            return (int)count;
    }
    errno = EFBIG;
    return error_fail(error, "it is longer than %zu bytes", limit);
}

void io_set_blocking(int fd, bool blocking)
{
    const int flags = fcntl(fd, F_GETFL);
    fcntl(fd, F_SETFL, blocking ? flags & ~O_NONBLOCK : flags | O_NONBLOCK);
}

static int open_socket(const char *path, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof(address->sun_path)) {
        errno = ENAMETOOLONG;
        return -1;
    }
    memcpy(address->sun_path, path, strlen(path));
    return system_socket(AF_UNIX, SOCK_STREAM);
}

int io_connect(const char *path, enum io_mode mode)
{
    struct sockaddr_un address;
    AUTO_CLOSE int fd = open_socket(path, &address);
    if (fd >= 0 && mode == IO_NONBLOCKING)
        io_set_blocking(fd, false);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
        return -1;
    return memory_take_fd(&fd);
}

int io_listen(const char *path, mode_t mode)
{
    struct sockaddr_un address;
    AUTO_CLOSE int fd = open_socket(path, &address);
    if (fd < 0)
        return -1;
    unlink(path);
    if (bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
        return -1;
    if (chmod(path, mode) < 0)
        return -1;
    if (listen(fd, SOMAXCONN) < 0)
        return -1;
    return memory_take_fd(&fd);
}

bool io_peer_is_self(int fd)
{
    uid_t uid;
    pid_t pid;
    return system_peer(fd, &uid, &pid) == 0 && uid == geteuid();
}

pid_t io_peer_pid(int fd)
{
    uid_t uid;
    pid_t pid;
    return system_peer(fd, &uid, &pid) == 0 ? pid : 0;
}
