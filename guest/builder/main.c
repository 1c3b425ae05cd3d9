/*
 * yard-builder: answers Docker's clients as BuildKit would, and builds with podman. It runs in the
 * guest as the user. systemd starts it for the first connection, and it ends when it is idle.
 */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/log.h"
#include "common/os/io.h"
#include "common/os/process.h"
#include "common/text.h"
#include "guest/builder/server.h"
#include "guest/builder/solve/workspace.h"
#include "guest/builder/wire/threads.h"
#include "guest/libraries.h"

enum {
    SYSTEMD_SOCKET = 3,
    IDLE_MS = 60000,
};

static void serve(void *context)
{
    AUTO_FREE int *fd = context;
    server_serve(*fd);
}

static int accept_until_idle(int listener, int idle_ms, struct error *error)
{
    for (;;) {
        const int ready = task_wait(NULL, listener, POLLIN, idle_ms, error);
        if (ready < 0 || (ready == 0 && !threads_are_running()))
            return ready;
        if (ready == 0)
            continue;
        int *fd = memory_new(sizeof(*fd));
        *fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (*fd < 0 || !threads_start(serve, fd)) {
            memory_close_at(fd);
            free(fd);
        }
    }
}

static int run(const char *path, struct error *error)
{
    /* podman would take these for its own. */
    unsetenv("LISTEN_FDS");
    unsetenv("LISTEN_PID");
    unsetenv("LISTEN_FDNAMES");
    /* It starts as "loader". Under this name, the agent lets the VM sleep while it idles. */
    prctl(PR_SET_NAME, "yard-builder");
    signal(SIGPIPE, SIG_IGN);
    umask(022);
    process_raise_file_limit();
    if (workspace_prepare(error) < 0)
        return -1;
    if (!path)
        return accept_until_idle(SYSTEMD_SOCKET, IDLE_MS, error);
    const int listener = io_listen(path, 0600);
    if (listener < 0)
        return error_errno(error, "cannot listen on %s", path);
    return accept_until_idle(listener, TASK_FOREVER, error);
}

int main(int argc, char **argv)
{
    if (argc == 2 && text_equal(argv[1], "--libraries"))
        return libraries_print();
    const bool has_path = argc == 2 && argv[1][0] != '-';
    if (!has_path && (argc != 1 || !text_equal(getenv("LISTEN_FDS"), "1"))) {
        fputs("Usage: yard-builder SOCKET\nIn a yard VM, systemd starts it.\n", stderr);
        return 2;
    }
    struct error error;
    if (run(has_path ? argv[1] : NULL, &error) == 0)
        return 0;
    log_line("yard-builder: %s", error.message);
    return 1;
}
