#include "daemon/policy/guarded_ports.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

#include "common/log.h"
#include "common/loop/loop.h"
#include "common/os/path.h"
#include "common/os/process.h"
#include "common/os/system.h"
#include "common/text.h"
#include "daemon/forward/forwards.h"
#include "daemon/policy/live_policy.h"
#include "store/home.h"

#define GUARDS_FILE "guarded-ports.json"

enum {
    GUARDS_VERSION = 1
};

struct guard {
    uint16_t port;
    pid_t pid;
    uint64_t start;
    int process;         /* readable once that has ended */
    struct watch *watch; /* the loop's; owns `process` */
    LIST_ENTRY(guard) sibling;
};

/* Held from a change of the list until the file and the live policies have it. */
static pthread_mutex_t changing = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, guard) guards;

static char *file_path(void)
{
    return path_join(home_places()->run, GUARDS_FILE);
}

static int write_guards(struct error *error)
{
    AUTO_FREE char *path = file_path();
    if (LIST_EMPTY(&guards))
        return unlink(path) < 0 ? error_errno(error, "cannot remove %s", path) : 0;
    json_t *entries = json_array();
    const struct guard *guard;
    LIST_FOREACH (guard, &guards, sibling)
        json_array_append_new(entries, json_pack("{si si sI}", "port", guard->port, "pid",
                                                 guard->pid, "start", (json_int_t)guard->start));
    AUTO_FREE char *boot = system_boot_id();
    json_auto_t *stored = json_pack("{ss so}", "boot", boot, "guards", entries);
    return json_write_stored(path, GUARDS_VERSION, stored, error);
}

/* `confirmed` is a latch, or NULL. */
static void enforce(void *confirmed)
{
    struct port_list ports = {0};
    const struct guard *guard;
    LIST_FOREACH (guard, &guards, sibling)
        port_list_add(&ports, guard->port);
    live_policy_guard_ports(&ports, confirmed);
    forwards_guard_ports(&ports);
    port_list_free(&ports);
}

static void lift(void *context)
{
    struct guard *guard = context;
    struct error error;
    pthread_mutex_lock(&changing);
    LIST_REMOVE(guard, sibling);
    if (write_guards(&error) < 0)
        log_line("%s", error.message);
    loop_call(enforce, NULL);
    pthread_mutex_unlock(&changing);
}

static void on_process_ended(void *context)
{
    struct guard *guard = context;
    watch_free(guard->watch);
    loop_job(lift, free, guard);
}

static void watch_process(void *context)
{
    struct guard *guard = context;
    guard->watch = watch_new(guard->process, on_process_ended, guard);
}

/* Adds it to the list. `guard` gets NULL if the process that began at `start` has ended. */
static int open_guard(uint16_t port, pid_t pid, uint64_t start, struct guard **guard,
                      struct error *error)
{
    *guard = NULL;
    /* The handle comes first: if the start still matches afterwards, it is the right one. */
    AUTO_CLOSE int process = system_process_handle(pid);
    if (process < 0 && errno != ESRCH && errno != ENOENT && errno != EINVAL)
        return error_errno(error, "cannot watch process %d", pid);
    if (process_has_ended(process) || system_process_start(pid) != start)
        return 0;
    *guard = memory_new(sizeof(**guard));
    **guard = (struct guard){
        .port = port, .pid = pid, .start = start, .process = memory_take_fd(&process)};
    LIST_INSERT_HEAD(&guards, *guard, sibling);
    return 0;
}

static int recover_entry(const json_t *entry, const char *path, struct error *error)
{
    const uint64_t port = json_count(entry, "port");
    const uint64_t pid = json_count(entry, "pid");
    const uint64_t start = json_count(entry, "start");
    if (!port || port > UINT16_MAX || !pid || pid > INT32_MAX || !start)
        return error_fail(error, "%s is damaged: an entry lacks its port or its process", path);
    struct guard *guard;
    if (open_guard((uint16_t)port, (pid_t)pid, start, &guard, error) < 0)
        return -1;
    if (guard)
        watch_process(guard);
    return 0;
}

static int recover_file(const char *path, struct error *error)
{
    json_auto_t *stored = NULL;
    if (json_read_stored(path, GUARDS_VERSION, &stored, error) < 0)
        return -1;
    if (!stored)
        return 0;
    const json_t *entries = json_at(stored, "guards");
    if (!json_is_array(entries) || !json_is_string(json_at(stored, "boot")))
        return error_fail(error, "%s is damaged: a member is missing or has the wrong type", path);
    AUTO_FREE char *boot = system_boot_id();
    const bool is_of_this_boot = text_equal(json_text(stored, "boot"), boot);
    for (size_t i = 0; is_of_this_boot && i < json_array_size(entries); i++)
        if (recover_entry(json_array_get(entries, i), path, error) < 0)
            return -1;
    /* On a full disk the dead entries stay, which does no harm. */
    struct error ignored;
    write_guards(&ignored);
    return 0;
}

int guarded_ports_recover(struct error *error)
{
    LOOP_ASSERT_ON_THREAD();
    AUTO_FREE char *path = file_path();
    if (recover_file(path, error) < 0)
        return error_hint(error, "end each `yard ui`, and remove %s", path);
    enforce(NULL);
    return 0;
}

static bool has_guard(uint16_t port, pid_t pid, uint64_t start)
{
    const struct guard *guard;
    LIST_FOREACH (guard, &guards, sibling)
        if (guard->port == port && guard->pid == pid && guard->start == start)
            return true;
    return false;
}

static int store_guard(uint16_t port, pid_t pid, struct error *error)
{
    const uint64_t start = system_process_start(pid);
    if (has_guard(port, pid, start))
        return 0;
    struct guard *guard = NULL;
    if (start && open_guard(port, pid, start, &guard, error) < 0)
        return -1;
    if (!guard)
        return error_fail(error, "yardd cannot see the process that asked it to guard the port");
    if (write_guards(error) < 0) {
        LIST_REMOVE(guard, sibling);
        close(guard->process);
        free(guard);
        return -1;
    }
    loop_call(watch_process, guard);
    return 0;
}

int guarded_ports_add(uint16_t port, pid_t pid, struct error *error)
{
    LOOP_ASSERT_OFF_THREAD();
    AUTO_LATCH struct latch *confirmed = latch_new();
    pthread_mutex_lock(&changing);
    const int result = store_guard(port, pid, error);
    if (result == 0)
        loop_call(enforce, confirmed);
    pthread_mutex_unlock(&changing);
    /* This cannot last: an egress process that does not confirm in time is ended. */
    return result < 0 ? -1 : latch_wait(confirmed, NULL, error);
}
