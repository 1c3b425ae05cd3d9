/* yardd: one for each user and YARD_HOME. It runs in the foreground; the CLI detaches it. */
#include <curl/curl.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "backends/calls.h"
#include "backends/ownership.h"
#include "backends/registry.h"
#include "common/log.h"
#include "common/loop/loop.h"
#include "common/os/io.h"
#include "common/os/path.h"
#include "common/os/process.h"
#include "common/os/system.h"
#include "common/text.h"
#include "config.h"
#include "config/config.h"
#include "daemon/boot/template_maker.h"
#include "daemon/control/server.h"
#include "daemon/host/vpn_check.h"
#include "daemon/policy/guarded_ports.h"
#include "daemon/recover.h"
#include "daemon/vm/vm.h"
#include "store/home.h"

static int control_socket = -1;

/* The lock is held until the process ends. */
static int claim_home(struct error *error)
{
    AUTO_FREE char *path = path_join(home_places()->state, "yardd.lock");
    const int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0 || flock(lock, LOCK_EX | LOCK_NB) < 0) {
        if (errno == EWOULDBLOCK)
            return error_fail(error, "another yardd is running for %s", home_places()->state);
        return error_errno(error, "cannot lock %s", path);
    }
    return 0;
}

static int listen_for_clients(struct error *error)
{
    AUTO_FREE char *socket = places_control_socket(home_places());
    control_socket = io_listen(socket, 0600);
    return control_socket < 0 ? error_errno(error, "cannot listen on %s", socket) : 0;
}

static void recover(void *context)
{
    (void)context;
    recover_all();
}

/* Clients have been waiting in the backlog, so none sees a VM before it is taken over. */
static void serve(void *context)
{
    (void)context;
    server_start(control_socket);
}

static void let_vms_go(void *context)
{
    (void)context;
    template_maker_close();
    vm_let_all_go();
}

static void stop_loop(void *context)
{
    (void)context;
    uv_stop(loop_get());
}

static void on_signal(uv_signal_t *handle, int number)
{
    (void)handle;
    (void)number;
    AUTO_FREE char *socket = places_control_socket(home_places());
    unlink(socket);
    loop_job(let_vms_go, stop_loop, NULL);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        const bool version = text_equal(argv[1], "--version"), help = text_equal(argv[1], "--help");
        fputs(version ? "yardd " PACKAGE_VERSION "\n"
                      : "Usage: yardd [--help | --version]\nRuns yard's daemon in the foreground. "
                        "`yard` starts one when it needs it.\n",
              version || help ? stdout : stderr);
        return version || help ? 0 : 2;
    }
    struct error error;
    if (home_open(&error) < 0 || claim_home(&error) < 0) {
        log_line("%s", error.message);
        return 1;
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    process_raise_file_limit();
    system_forgo_locked_memory();
    system_tune_allocator();
    curl_global_init(CURL_GLOBAL_DEFAULT);
    json_object_seed(0);
    registry_use(registry_built_in());
    config_know_backends(registry_names(), ownership_fit_plan);
    vpn_check_use(vpn_check_ask_host);
    loop_open();
    /* A client shows why yardd has ended only if it could never connect. */
    if (guarded_ports_recover(&error) < 0 || listen_for_clients(&error) < 0) {
        log_line("%s%s%s", error.message, *error.hint ? "; " : "", error.hint);
        return 1;
    }

    static const int numbers[] = {SIGTERM, SIGINT, SIGHUP};
    uv_signal_t signals[COUNT_OF(numbers)];
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        uv_signal_init(loop_get(), &signals[i]);
        uv_signal_start(&signals[i], on_signal, numbers[i]);
    }
    log_line("yardd %s serves %s", PACKAGE_VERSION, home_places()->state);
    loop_job(recover, serve, NULL);
    uv_run(loop_get(), UV_RUN_DEFAULT);

    /* VMs run on. Jobs are cut off as by a crash, which the next yardd must mend in any case. */
    for (const struct backend *const *backend = registry_all(); *backend; backend++)
        backend_stop_helpers(*backend, home_places()->run);
    log_line("yardd stops");
    loop_exit(0);
}
