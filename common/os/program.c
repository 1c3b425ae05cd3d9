#include "common/os/program.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/os/advice_packages.h"
#include "common/os/file.h"
#include "common/os/io.h"
#include "common/os/path.h"
#include "common/os/process.h"
#include "common/os/system.h"
#include "common/text.h"

enum {
    ANSWER_LIMIT = 16 << 20,
    OUTPUT_KEPT = 65536,
    OUTPUT_QUOTED = 2000,
    GRACE_MS = 10000
};

char *program_find(const struct task *task, const char *name)
{
    if (strchr(name, '/'))
        return access(name, X_OK) == 0 ? text_copy(name) : NULL;
    const char *path = task_getenv(task, "PATH");
    AUTO_FREE char *folders = text_format("%s:/usr/sbin:/sbin", path ? path : "/usr/bin:/bin");
    char *rest = NULL;
    for (char *folder = strtok_r(folders, ":", &rest); folder;
         folder = strtok_r(NULL, ":", &rest)) {
        char *candidate = path_join(folder, name);
        if (folder[0] == '/' && access(candidate, X_OK) == 0)
            return candidate;
        free(candidate);
    }
    return NULL;
}

/* Runs between fork and exec, so it allocates nothing. */
static _Noreturn void become(const char *path, const struct program *program,
                             const struct task *task, int input, int answer, int output)
{
    process_reset_signals();
    setsid();
    /* Move them aside first, in case one already has a number that is used below. */
    input = fcntl(input < 0 ? open("/dev/null", O_RDONLY) : input, F_DUPFD, 10);
    answer = fcntl(answer, F_DUPFD, 10);
    output = fcntl(output, F_DUPFD, 10);
    int passed[PROGRAM_PASSED_LIMIT];
    for (size_t i = 0; i < program->passed_count; i++)
        passed[i] = fcntl(program->passed[i], F_DUPFD, 10);
    dup2(input, STDIN_FILENO);
    dup2(answer, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    int next = STDERR_FILENO + 1;
    for (size_t i = 0; i < program->passed_count; i++)
        dup2(passed[i], next++);
    system_close_from(next);
    char *const *environment = program->environment;
    if (!environment)
        environment = task && task->environment ? task->environment : environ;
    if (chdir("/") == 0)
        execve(path, (char *const *)program->arguments, environment);
    _exit(127);
}

static char *locate(const struct program *program, const struct task *task, struct error *error)
{
    char *path = program_find(task, program->arguments[0]);
    if (!path)
        advice_missing(program->arguments[0], error);
    return path;
}

static void report_lines(const struct program *program, const struct task *task,
                         struct buffer *pending)
{
    char *end;
    while (pending->length && (end = memchr(pending->data, '\n', pending->length))) {
        *end = '\0';
        if (program->line)
            program->line(task, pending->data);
        buffer_drop(pending, (size_t)(end - pending->data) + 1);
    }
    buffer_keep_tail(pending, OUTPUT_KEPT);
}

static void end_lines_at_returns(char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (text[i] == '\r')
            text[i] = '\n';
}

/* A program can close its output and still hang. */
static int await_end(pid_t child, struct patience *patience, const struct task *task,
                     struct error *error)
{
    AUTO_CLOSE int handle = system_process_handle(child);
    if (process_has_ended(handle))
        return 0;
    const int ended = patience_wait(patience, task, handle, POLLIN, error);
    if (ended == 0)
        return error_fail(error, "no answer in time");
    return ended < 0 ? -1 : 0;
}

static int follow(const struct program *program, const struct task *task, pid_t child, int fd,
                  struct buffer *output, struct error *error)
{
    AUTO_BUFFER struct buffer pending = {0};
    AUTO_CLOSE int worker = program->patient ? system_process_handle(child) : PATIENCE_NO_WORKER;
    struct patience patience =
        patience_begin(worker, program->timeout_ms ? program->timeout_ms : TASK_FOREVER);
    for (;;) {
        const ssize_t count = io_read_within(fd, &pending, &patience, task, error);
        if (count < 0)
            return -1;
        if (count == 0)
            return await_end(child, &patience, task, error);
        char *fresh = pending.data + pending.length - count;
        if (program->redraws)
            end_lines_at_returns(fresh, (size_t)count);
        buffer_add(output, fresh, (size_t)count);
        buffer_keep_tail(output, OUTPUT_KEPT);
        report_lines(program, task, &pending);
    }
}

/* Lets the program's group clean up after itself, then insists. */
static void interrupt(pid_t child, int fd)
{
    AUTO_BUFFER struct buffer discarded = {0};
    struct error ignored;
    kill(-child, SIGTERM);
    io_read_all(fd, (size_t)OUTPUT_KEPT * 16, &discarded, NULL, GRACE_MS, &ignored);
    kill(-child, SIGKILL);
    kill(child, SIGKILL);
}

/* `input` and `answer` are descriptors for its standard input and output, or -1. */
static int run(const struct program *program, int input, int answer, const struct task *task,
               struct error *error)
{
    AUTO_FREE char *path = locate(program, task, error);
    int ends[2];
    if (!path)
        return -1;
    if (system_pipe(ends) < 0)
        return error_errno(error, "cannot start %s", path);
    AUTO_CLOSE int reader = ends[0];
    const pid_t child = fork();
    if (child == 0) {
        system_end_with_parent();
        become(path, program, task, input, answer < 0 ? ends[1] : answer, ends[1]);
    }
    memory_close_at(&ends[1]);
    if (child < 0)
        return error_errno(error, "cannot start %s", path);

    AUTO_BUFFER struct buffer own = {0};
    struct buffer *output = program->output ? program->output : &own;
    const int followed = follow(program, task, child, reader, output, error);
    if (followed < 0)
        interrupt(child, reader);
    const int status = process_reap(child);
    if (followed >= 0 && status == 0)
        return 0;
    if (followed < 0)
        error_prefix(error, "%s", path_name(path));
    else
        error_fail(error, "%s failed with status %d", path_name(path), status);
    return program_quote(error, buffer_text(output));
}

int program_run(const struct program *program, const struct task *task, struct error *error)
{
    if (!program->answer)
        return run(program, -1, -1, task, error);
    FILE *file = tmpfile();
    if (!file)
        return error_errno(error, "cannot make a temporary file");
    int result = run(program, -1, fileno(file), task, error);
    lseek(fileno(file), 0, SEEK_SET);
    if (result == 0 &&
        io_read_all(fileno(file), ANSWER_LIMIT, program->answer, NULL, TASK_FOREVER, error) < 0)
        result = error_wrap(error, "the output of %s", program->arguments[0]);
    fclose(file);
    return result;
}

int program_run_on_files(const struct program *program, FILE *input, FILE *answer,
                         const struct task *task, struct error *error)
{
    return run(program, fileno(input), fileno(answer), task, error);
}

int program_detach(const struct program *program, const char *log, const struct task *task,
                   struct error *error)
{
    AUTO_FREE char *path = locate(program, task, error);
    if (!path)
        return -1;
    AUTO_CLOSE int output = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (output < 0)
        return error_errno(error, "cannot open %s", log);
    int ends[2];
    if (system_pipe(ends) < 0)
        return error_errno(error, "cannot start %s", path);
    AUTO_CLOSE int reader = ends[0];
    const pid_t middle = fork();
    if (middle == 0) {
        const pid_t child = fork();
        if (child == 0)
            become(path, program, task, -1, output, output);
        _exit(io_write(ends[1], &child, sizeof(child)) < 0);
    }
    memory_close_at(&ends[1]);
    pid_t child = -1;
    if (middle < 0 || process_reap(middle) != 0 || read(reader, &child, sizeof(child)) < 0 ||
        child < 0)
        return error_errno(error, "cannot start %s", path);
    const int handle = system_process_handle(child);
    if (handle >= 0)
        return handle;
    AUTO_FREE char *said = file_tail(log, OUTPUT_QUOTED);
    error_fail(error, "%s stopped at once", path_name(path));
    return program_quote(error, said);
}

int program_quote(struct error *error, const char *output)
{
    const size_t length = strlen(output);
    if (length > OUTPUT_QUOTED) {
        output += length - OUTPUT_QUOTED;
        output += strchr(output, '\n') ? strcspn(output, "\n") + 1 : 0;
    }
    AUTO_FREE char *whole = text_format("%s%s%s", error->message, *output ? ":\n" : "", output);
    text_store(error->message, sizeof(error->message), text_trim(whole));
    return -1;
}
