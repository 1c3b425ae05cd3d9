/* libvirt's real client, against a socket whose other end misbehaves. */
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "backends/libvirt/libvirt_client.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/system.h"
#include "tests/unit/suites.h"

enum {
    HOUR_MS = 3600000
};

enum event {
    CANCELLED_BEFORE,
    CANCELLED_MEANWHILE,
    DEADLINE_PASSES,
    DAEMON_IS_SILENT,
    DAEMON_HANGS_UP,
};

static const struct {
    const char *message;
    enum error_code code;
    bool unanswered;
} outcomes[] = {
    [CANCELLED_BEFORE] = {"cancelled", ERROR_CANCELLED, false},
    [CANCELLED_MEANWHILE] = {"cancelled", ERROR_CANCELLED, false},
    [DEADLINE_PASSES] = {"cannot reach libvirt: it took too long", ERROR_DEADLINE, false},
    [DAEMON_IS_SILENT] = {"libvirt's daemon does not answer", ERROR_FAILED, true},
    [DAEMON_HANGS_UP] = {"libvirt's daemon closed the connection", ERROR_FAILED, true},
};

struct scene {
    enum event event;
    int daemon, cancel;
};

/* Acts once the client has sent its first request, and so is waiting for the reply. */
static void *act_on_request(void *context)
{
    const struct scene *scene = context;
    poll(&(struct pollfd){scene->daemon, POLLIN, 0}, 1, -1);
    if (scene->event == CANCELLED_MEANWHILE)
        system_event_raise(scene->cancel);
    if (scene->event == DAEMON_HANGS_UP)
        shutdown(scene->daemon, SHUT_RDWR);
    return NULL;
}

static void open_in_vain(enum event event)
{
    char folder[] = "/tmp/yard-unit.XXXXXX";
    int ends[2];
    ck_assert_ptr_nonnull(mkdtemp(folder));
    ck_assert_int_eq(system_socket_pair(ends), 0);
    AUTO_CLOSE int daemon = ends[1];
    AUTO_CLOSE int cancel = system_event_new();
    AUTO_FREE char *relay = path_join(folder, "relay.sock");
    const struct task task =
        task_within(&(struct task){.cancel_fd = cancel}, event == DEADLINE_PASSES ? 20 : HOUR_MS);
    const struct libvirt_client_target target = {.socket = ends[0],
                                                 .process = -1,
                                                 .greeting_ms =
                                                     event == DAEMON_IS_SILENT ? 20 : HOUR_MS,
                                                 .relay = relay};
    if (event == CANCELLED_BEFORE)
        system_event_raise(cancel);
    struct scene scene = {event, daemon, cancel};
    pthread_t actor;
    pthread_create(&actor, NULL, act_on_request, &scene);

    struct error error;
    bool unanswered;
    const struct libvirt_client *connection =
        libvirt_client_open(&target, &task, &unanswered, &error);
    close(ends[0]);
    pthread_join(actor, NULL);
    ck_assert_int_eq(rmdir(folder), 0);
    ck_assert_ptr_null(connection);
    assert_has(error.message, outcomes[event].message);
    ck_assert_int_eq(error.code, outcomes[event].code);
    ck_assert_int_eq(unanswered, outcomes[event].unanswered);
}

static int count_entry(void *count, const char *folder, const char *name)
{
    ++*(int *)count;
    return 0;
}

static int count_descriptors(void)
{
    int count = 0;
    file_each("/proc/self/fd", count_entry, &count);
    return count;
}

START_TEST(a_call_that_gets_no_reply_ends_and_leaves_nothing_open)
{
    /* The first call also sets libvirt up. */
    open_in_vain(_i);
    const int before = count_descriptors();
    for (int round = 0; round < 5; round++)
        open_in_vain(_i);
    ck_assert_int_eq(count_descriptors(), before);
}

TEST_GROUP(libvirt_client)
{
    tcase_set_tags(tests, "threads");
    ADD_TABLE(tests, a_call_that_gets_no_reply_ends_and_leaves_nothing_open, outcomes);
}
