#include "daemon/egress/egress_child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/escape.h"
#include "common/log.h"
#include "common/loop/loop.h"
#include "common/os/io.h"
#include "common/os/process.h"
#include "common/os/system.h"
#include "common/places.h"
#include "common/text.h"
#include "common/text_list.h"
#include "egress/supervisor/protocol.h"

enum {
    /* Enough for a sanitizer's report. Each line counts with what the log puts before it. */
    OUTPUT_QUOTA = 16 * 1024,
    OUTPUT_LINE_COST = 64,
    OUTPUT_REST_MS = 60000,
    FIRST_SPARE_FD = 10,
    STATUS_OF_SIGNAL = 128,
};

struct egress_child {
    pid_t pid;
    struct watch *exit, *output;
    struct timer *output_rest;
    size_t printed; /* since the last rest */
    char line[200];
    size_t line_length;
    char *last_line;
    egress_child_ended *ended; /* NULL once it has been killed */
    void *context;
};

static void end_line(struct egress_child *child)
{
    AUTO_FREE char *line = text_slice(child->line, child->line_length);
    child->line_length = 0;
    if (!*line || child->printed >= OUTPUT_QUOTA)
        return;
    child->printed += OUTPUT_LINE_COST;
    free(child->last_line);
    child->last_line = escape_terminal(line, ESCAPE_ONE_LINE);
    log_line("yard-egress (pid %d): %s", child->pid, child->last_line);
}

/* Gives what `read` gave. */
static ssize_t read_output(struct egress_child *child)
{
    char block[4096];
    const ssize_t count = read(watch_fd(child->output), block, sizeof(block));
    for (ssize_t i = 0; i < count; i++) {
        child->printed++;
        if (block[i] == '\n')
            end_line(child);
        else if (child->line_length < sizeof(child->line))
            child->line[child->line_length++] = block[i];
    }
    return count;
}

static void on_output(void *context)
{
    struct egress_child *child = context;
    const ssize_t count = read_output(child);
    if (count == 0 || child->printed >= OUTPUT_QUOTA)
        watch_pause(child->output);
    if (child->printed >= OUTPUT_QUOTA)
        timer_set(child->output_rest, OUTPUT_REST_MS);
}

static void on_output_rested(void *context)
{
    struct egress_child *child = context;
    child->printed = 0;
    watch_resume(child->output);
}

static char *describe_end(const struct egress_child *child, int status)
{
    if (status > STATUS_OF_SIGNAL)
        return text_format("was ended by signal %d", status - STATUS_OF_SIGNAL);
    if (child->last_line)
        return text_format("failed: %s", child->last_line);
    return text_format("ended with status %d", status);
}

static void on_ended(void *context)
{
    struct egress_child *child = context;
    const int status = process_reap(child->pid);
    while (child->printed < OUTPUT_QUOTA && read_output(child) > 0)
        continue;
    end_line(child);
    AUTO_FREE char *reason = describe_end(child, status);
    egress_child_ended *ended = child->ended;
    void *owner = child->context;
    watch_free(child->exit);
    watch_free(child->output);
    timer_free(child->output_rest);
    free(child->last_line);
    free(child);
    if (ended)
        ended(owner, reason);
}

/* Only what the loader and the C library's resolver go by. */
static void gather_environment(struct text_list *environment)
{
    static const char *const names[] = {"LD_LIBRARY_PATH", "LOCALDOMAIN", "RES_OPTIONS",
                                        "HOSTALIASES"};
    text_list_add(environment, "TZ=UTC0");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = getenv(names[i]);
        if (value)
            text_list_add_format(environment, "%s=%s", names[i], value);
    }
}

/* `sources` become the descriptors from 2 on. Gives 0 or an errno. */
static int spawn(const struct text_list *arguments, const int *sources, size_t count, pid_t *pid)
{
    int copies[3] = {-1, -1, -1};
    int failure = 0;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (size_t i = 0; i < count && !failure; i++) {
        /* A copy is out of the way of the numbers that are being assigned. */
        copies[i] = fcntl(sources[i], F_DUPFD_CLOEXEC, FIRST_SPARE_FD);
        if (copies[i] < 0)
            failure = errno;
        else
            failure = posix_spawn_file_actions_adddup2(&actions, copies[i], STDERR_FILENO + (int)i);
    }
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);

    AUTO_TEXT_LIST struct text_list environment = {0};
    gather_environment(&environment);
    if (!failure)
        failure = posix_spawn(pid, arguments->items[0], &actions, NULL, arguments->items,
                              environment.items);
    posix_spawn_file_actions_destroy(&actions);
    for (size_t i = 0; i < count; i++)
        memory_close_at(&copies[i]);
    return failure;
}

struct egress_child *egress_child_start(const char *role, const struct text_list *settings,
                                        const int fds[2], egress_child_ended *ended, void *context,
                                        struct error *error)
{
    LOOP_ASSERT_ON_THREAD();
    AUTO_FREE char *path = places_program("yard-egress");
    int ends[2];
    if (system_pipe(ends) < 0) {
        error_record_errno(error, "cannot start %s", path);
        return NULL;
    }
    AUTO_CLOSE int reader = ends[0];
    AUTO_CLOSE int writer = ends[1];
    /* What it prints beyond its quota is dropped, and does not make it wait. */
    io_set_blocking(reader, false);
    io_set_blocking(writer, false);

    AUTO_TEXT_LIST struct text_list arguments = {0};
    text_list_add(&arguments, path);
    text_list_add(&arguments, role);
    text_list_add(&arguments, EGRESS_PROTOCOL_VERSION);
    if (settings)
        text_list_add_all(&arguments, settings);
    pid_t pid = 0;
    const int sources[] = {writer, fds[0], fds[1]};
    errno = spawn(&arguments, sources, fds[1] < 0 ? 2 : 3, &pid);
    if (errno) {
        error_record_errno(error, "cannot start %s", path);
        return NULL;
    }
    const int handle = system_process_handle(pid);
    if (handle < 0) {
        error_record_errno(error, "cannot watch %s", path);
        kill(pid, SIGKILL);
        process_reap(pid);
        return NULL;
    }
    struct egress_child *child = memory_new(sizeof(*child));
    *child = (struct egress_child){
        .pid = pid,
        .exit = watch_new(handle, on_ended, child),
        .output = watch_new(memory_take_fd(&reader), on_output, child),
        .output_rest = timer_new(on_output_rested, child),
        .ended = ended,
        .context = context,
    };
    return child;
}

pid_t egress_child_pid(const struct egress_child *child)
{
    return child->pid;
}

int egress_child_handle(const struct egress_child *child)
{
    return watch_fd(child->exit);
}

void egress_child_kill(struct egress_child *child)
{
    LOOP_ASSERT_ON_THREAD();
    if (!child)
        return;
    child->ended = NULL;
    system_process_signal(watch_fd(child->exit), child->pid, SIGKILL);
}
