#include "backends/libvirt/service.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "backends/libvirt/confine.h"
#include "backends/libvirt/vm_folder.h"
#include "common/advice.h"
#include "common/digest.h"
#include "common/log.h"
#include "common/os/file.h"
#include "common/os/host.h"
#include "common/os/io.h"
#include "common/os/path.h"
#include "common/os/process.h"
#include "common/os/program.h"
#include "common/places.h"
#include "common/text.h"

/* The name is short because libvirt's sockets lie deep inside it. */
#define FOLDER "lv"
#define LOG_FOLDER "/libvirt/qemu/log"

enum {
    START_MS = 30000,
    /* A daemon that sleeps or is stopped for this long, while it is being greeted, is hung. */
    GREETING_MS = 10000,
    GRACE_MS = 5000,
};

static char *own_file(const char *run_folder, const char *name)
{
    return text_format("%s/" FOLDER "/%s", run_folder, name);
}

char *service_emulator(const char *run_folder)
{
    return own_file(run_folder, "emulator");
}

char *service_domain_log(const char *run_folder, const char *domain)
{
    return text_format("%s/" FOLDER "/cache" LOG_FOLDER "/%s.log", run_folder, domain);
}

char *service_find_qemu(const struct task *task, struct error *error)
{
    AUTO_FREE char *name = text_format("qemu-system-%s", host_architecture()->name);
    char *path = program_find(task, name);
    /* RHEL keeps its QEMU off the PATH. */
    if (!path)
        path = program_find(task, "/usr/libexec/qemu-kvm");
    if (!path)
        advice_missing(name, error);
    return path;
}

char *service_find_daemon(const struct task *task, struct error *error)
{
    char *path = program_find(task, "libvirtd");
    if (!path)
        path = program_find(task, "virtqemud");
    if (!path)
        advice_missing("libvirtd", error);
    return path;
}

static int point(const char *link, const char *target, struct error *error)
{
    unlink(link);
    return symlink(target, link) < 0 ? error_errno(error, "cannot create %s", link) : 0;
}

/*
 * libvirt remembers what an emulator can do until that file changes, and here the file is the
 * jail. So a change of the real QEMU must restart the daemon with an empty memory.
 */
static int follow_qemu(const char *run_folder, const struct task *task, struct error *error)
{
    AUTO_FREE char *qemu = service_find_qemu(task, error);
    if (!qemu)
        return -1;
    AUTO_FREE char *jail = places_program("yard-jail");
    struct digest digest;
    digest_start(&digest);
    if (digest_add_stamp(&digest, qemu, error) < 0)
        return -1;
    digest_add_text(&digest, qemu);
    digest_add_text(&digest, jail);
    const struct digest_text stamp = digest_finish(&digest, 16);
    AUTO_FREE char *stamp_path = own_file(run_folder, "emulator.stamp");
    AUTO_FREE char *recorded = file_text(stamp_path);
    if (text_equal(recorded, stamp.text))
        return 0;

    AUTO_FREE char *emulator = service_emulator(run_folder);
    AUTO_FREE char *real = text_format("%s.real", emulator);
    AUTO_FREE char *abilities = own_file(run_folder, "cache/libvirt/qemu/cache");
    service_stop(run_folder);
    if (file_remove_tree(abilities, error) < 0)
        return -1;
    if (point(emulator, jail, error) < 0)
        return -1;
    if (point(real, qemu, error) < 0)
        return -1;
    return file_write(stamp_path, stamp.text, 0600, error);
}

static int runs_domain(void *domain, const char *run_folder, const char *name)
{
    AUTO_FREE char *folder = path_join(run_folder, name);
    AUTO_FREE char *sockets = path_join(folder, domain);
    AUTO_CLOSE int handle = file_exists(sockets) ? vm_folder_watch(folder, PART_HYPERVISOR) : -1;
    return handle >= 0;
}

/* libvirt would kill whatever has such a domain's pid by now. */
static int forget_if_ended(void *run_folder, const char *folder, const char *name)
{
    AUTO_FREE char *domain = text_slice(name, strcspn(name, "."));
    AUTO_FREE char *path = path_join(folder, name);
    if (text_starts(name, "yard-") && !file_each(run_folder, runs_domain, domain))
        unlink(path);
    return 0;
}

static int launch(const char *run_folder, const char *daemon, const struct task *task,
                  struct error *error)
{
    AUTO_FREE char *folder = path_join(run_folder, FOLDER);
    AUTO_FREE char *settings = places_template("libvirt/qemu.conf");
    AUTO_FREE char *settings_copy = own_file(run_folder, "libvirt/qemu.conf");
    AUTO_FREE char *spec = own_file(run_folder, "daemon.json");
    AUTO_FREE char *record = own_file(run_folder, "daemon.pid");
    AUTO_FREE char *log = own_file(run_folder, "daemon.log");
    AUTO_FREE char *jail = places_program("yard-jail");
    if (process_end(record, 2000, error) < 0)
        return -1;
    if (file_copy(settings, settings_copy, error) < 0)
        return -1;
    if (confine_service(spec, record, error) < 0)
        return -1;
    unlink(log);
    AUTO_FREE char *statuses = own_file(run_folder, "libvirt/qemu/run");
    file_each(statuses, forget_if_ended, (void *)run_folder);

    /* With nothing on its PATH, libvirt spends no time asking other emulators what they can do. */
    AUTO_FREE char *home = text_format("HOME=%s", folder);
    AUTO_FREE char *config = text_format("XDG_CONFIG_HOME=%s", folder);
    AUTO_FREE char *runtime = text_format("XDG_RUNTIME_DIR=%s", folder);
    AUTO_FREE char *cache = text_format("XDG_CACHE_HOME=%s/cache", folder);
    const char *const environment[] = {
        home, config, runtime, cache, "PATH=/nonexistent", "DBUS_SESSION_BUS_ADDRESS=disabled:",
        NULL};
    const struct program program = {.arguments =
                                        PROGRAM_ARGUMENTS(jail, spec, daemon, "--timeout", "900"),
                                    .environment = (char *const *)environment};
    return program_detach(&program, log, task, error);
}

/* Gives a socket that is connected to the new daemon. */
static int await_socket(const char *run_folder, const char *socket, int handle,
                        const struct task *task, struct error *error)
{
    enum {
        ATTEMPT_MS = 5
    };
    struct patience patience = patience_begin(handle, START_MS);
    while (!patience_is_over(&patience) && !process_has_ended(handle)) {
        const int fd = io_connect(socket, IO_NONBLOCKING);
        if (fd >= 0)
            return fd;
        if (task_sleep(task, ATTEMPT_MS, error) < 0)
            return -1;
    }
    AUTO_FREE char *log = own_file(run_folder, "daemon.log");
    AUTO_FREE char *said = file_tail(log, 1000);
    error_fail(error, "libvirt's daemon did not start");
    return program_quote(error, said);
}

static struct libvirt_client *connect_to_new(const char *run_folder, const char *daemon,
                                             const char *socket, const struct task *task,
                                             struct error *error)
{
    AUTO_CLOSE int process = launch(run_folder, daemon, task, error);
    if (process < 0)
        return NULL;
    AUTO_CLOSE int fd = await_socket(run_folder, socket, process, task, error);
    if (fd < 0)
        return NULL;
    AUTO_FREE char *relay = own_file(run_folder, "relay.sock");
    const struct libvirt_client_target target = {fd, process, START_MS, relay};
    bool unanswered;
    return libvirt_client_open(&target, task, &unanswered, error);
}

/* On failure, `needs_new` says whether that is because no daemon runs, or it is of no use. */
static struct libvirt_client *connect_to_running(const char *run_folder, const char *socket,
                                                 const struct task *task, bool *needs_new,
                                                 struct error *error)
{
    AUTO_CLOSE int fd = io_connect(socket, IO_NONBLOCKING);
    if (fd < 0) {
        *needs_new = errno != EMFILE && errno != ENFILE;
        error_record_errno(error, "cannot reach libvirt");
        return NULL;
    }
    AUTO_FREE char *record = own_file(run_folder, "daemon.pid");
    AUTO_CLOSE int process = process_open(record, NULL);
    AUTO_FREE char *relay = own_file(run_folder, "relay.sock");
    const struct libvirt_client_target target = {fd, process, GREETING_MS, relay};
    struct libvirt_client *connection = libvirt_client_open(&target, task, needs_new, error);
    if (*needs_new) {
        log_line("%s; replacing the daemon", error->message);
        service_kill(run_folder);
    }
    return connection;
}

/* The lock lasts until the daemon has answered, so only one caller ever judges and replaces it. */
struct libvirt_client *service_connect(const char *run_folder, const struct task *task,
                                       struct error *error)
{
    AUTO_FREE char *daemon = service_find_daemon(task, error);
    if (!daemon)
        return NULL;
    AUTO_FREE char *folder = own_file(run_folder, "libvirt");
    if (file_make_folders(folder, 0700, error) < 0)
        return NULL;
    AUTO_FREE char *lock_path = own_file(run_folder, "lock");
    AUTO_CLOSE int lock = file_lock(lock_path, task, NULL, error);
    if (lock < 0)
        return NULL;
    if (follow_qemu(run_folder, task, error) < 0)
        return NULL;
    AUTO_FREE char *socket =
        path_join(folder, text_ends(daemon, "libvirtd") ? "libvirt-sock" : "virtqemud-sock");
    bool needs_new;
    struct libvirt_client *connection =
        connect_to_running(run_folder, socket, task, &needs_new, error);
    return needs_new ? connect_to_new(run_folder, daemon, socket, task, error) : connection;
}

static int sweep_log(void *run_folder, const char *folder, const char *name)
{
    enum {
        KEPT_SECONDS = 5
    };
    struct stat facts;
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_FREE char *status = text_format("%s/" FOLDER "/libvirt/qemu/run/%.*s.xml",
                                         (const char *)run_folder, (int)strcspn(name, "."), name);
    if (!file_exists(status) && stat(path, &facts) == 0 &&
        time(NULL) - facts.st_mtime > KEPT_SECONDS)
        unlink(path);
    return 0;
}

void service_sweep_logs(const char *run_folder)
{
    AUTO_FREE char *folder = own_file(run_folder, "cache" LOG_FOLDER);
    file_each(folder, sweep_log, (void *)run_folder);
}

static void end_daemon(const char *run_folder, int grace_ms)
{
    struct error ignored;
    AUTO_FREE char *record = own_file(run_folder, "daemon.pid");
    process_end(record, grace_ms, &ignored);
}

void service_stop(const char *run_folder)
{
    end_daemon(run_folder, GRACE_MS);
}

void service_kill(const char *run_folder)
{
    end_daemon(run_folder, 0);
}
