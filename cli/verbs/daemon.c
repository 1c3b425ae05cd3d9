#include <poll.h>
#include <signal.h>

#include "cli/client/client.h"
#include "cli/output.h"
#include "cli/progress/progress.h"
#include "cli/verbs.h"
#include "cli/yardd.h"
#include "common/os/io.h"
#include "common/os/system.h"
#include "common/text.h"

enum {
    STOP_MS = 20000
};

/* By the socket's peer, so that it also works on a daemon of another version, or a stuck one. */
static int stop(int fd, struct error *error)
{
    const pid_t pid = io_peer_pid(fd);
    AUTO_CLOSE int handle = system_process_handle(pid);
    /*
     * One that is suspended must go on to take the signal. That comes first: a late SIGCONT cancels
     * the stop with which a tracer attaches, and LeakSanitizer at yardd's exit then waits for ever.
     */
    if (handle < 0 || kill(pid, SIGCONT) < 0 || kill(pid, SIGTERM) < 0)
        return error_errno(error, "cannot stop yardd");
    progress_begin("Waiting for yardd to stop");
    const int ended = task_wait(NULL, handle, POLLIN, STOP_MS, error);
    progress_end();
    if (ended > 0)
        return 0;
    error_fail(error, "yardd (pid %d) has not stopped after %d seconds", pid, STOP_MS / 1000);
    return error_hint(error, "end it with `kill -9 %d`; the VMs keep running", pid);
}

static json_t *ask_status(const struct client *client, int fd, struct error *error)
{
    if (fd < 0)
        return json_pack("{sn}", "pid");
    if (client_send(client, fd, "daemon", NULL, error) < 0)
        return NULL;
    return client_await(client, fd, error);
}

static int run_daemon(const struct invocation *invocation, struct error *error)
{
    const char *action = invocation->operands[0];
    if (!text_equal(action, "status") && !text_equal(action, "stop"))
        return error_set(error, ERROR_USAGE, "`yard daemon` takes status or stop, not \"%s\"",
                         action);
    const struct client client = {.never_starts = true};
    AUTO_CLOSE int fd = client_connect(&client, error);
    if (text_equal(action, "stop"))
        return fd < 0 ? 0 : stop(fd, error);
    progress_begin(YARDD_WAITING);
    json_auto_t *status = ask_status(&client, fd, error);
    progress_end();
    if (!status)
        return -1;
    json_object_set_new(status, "running", json_boolean(fd >= 0));
    if (invocation->json)
        output_json(status);
    else if (fd < 0)
        output_line("yardd is not running");
    else
        output_line("yardd %s is running as pid %ju, for %s", json_text(status, "version"),
                    (uintmax_t)json_count(status, "pid"), json_text(status, "state_folder"));
    return fd < 0;
}

const struct verb verb_daemon = {
    .name = "daemon",
    .function = run_daemon,
    .summary = "Show or stop yardd, the background process that manages the VMs",
    .description = "yard starts yardd when it needs it. VMs keep running when yardd stops, and the "
                   "next yardd\n"
                   "takes them over. Stop it after you upgrade yard.",
    .operands = "status|stop",
    .least = 1,
    .most = 1,
    .flags = VERB_REPORTS,
};
