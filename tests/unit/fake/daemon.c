#include "tests/unit/fake/daemon.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "backends/ownership.h"
#include "backends/registry.h"
#include "common/loop/loop.h"
#include "common/os/file.h"
#include "common/os/io.h"
#include "common/os/path.h"
#include "common/os/process.h"
#include "common/os/program.h"
#include "common/protocol/control.h"
#include "common/text.h"
#include "config/config.h"
#include "daemon/control/server.h"
#include "daemon/policy/guarded_ports.h"
#include "daemon/recover.h"
#include "store/data_disk.h"
#include "store/home.h"

static char *scratch;
static atomic_bool loop_is_open;
static struct error error;

char *test_daemon_path(const char *name)
{
    return path_join(scratch, name);
}

void test_daemon_set_up(void)
{
    static const struct backend *const backends[] = {&fake_backend, NULL};
    char pattern[] = "/tmp/yu-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(pattern));
    scratch = realpath(pattern, NULL);
    AUTO_FREE char *home = test_daemon_path("home");
    AUTO_FREE char *git = test_daemon_path("app/.git");
    setenv("YARD_HOME", home, 1);
    ck_assert_int_eq(file_make_folders(git, 0700, &error), 0);
    ck_assert_msg(home_open(&error) == 0, "%s", error.message);
    registry_use(backends);
    config_know_backends(registry_names(), ownership_fit_plan);
    json_object_seed(0);
}

void test_daemon_tear_down(void)
{
    /* What the VM's object holds shows as a leak only once the object is gone. */
    if (loop_is_open) {
        AUTO_CLOSE int connection = request_begin("rm", NULL);
        json_decref(request_answer(connection));
    }
    file_remove_tree(scratch, &error);
}

static void *run_loop(void *context)
{
    (void)context;
    loop_open();
    ck_assert_msg(guarded_ports_recover(&error) == 0, "%s", error.message);
    loop_is_open = true;
    uv_run(loop_get(), UV_RUN_DEFAULT);
    return NULL;
}

static void serve(void *context)
{
    (void)context;
    AUTO_FREE char *socket = places_control_socket(home_places());
    server_start(io_listen(socket, 0600));
}

void test_daemon_start(void)
{
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, run_loop, NULL), 0);
    pthread_detach(thread);
    WAIT_UNTIL(loop_is_open);
    recover_all();
    loop_call(serve, NULL);
}

void test_daemon_live_and_die(void (*life)(void))
{
    const pid_t child = check_fork();
    if (child == 0) {
        test_daemon_start();
        life();
        _exit(0);
    }
    ck_assert_int_eq(process_reap(child), 0);
}

void test_daemon_write_config(const char *text)
{
    AUTO_FREE char *path = test_daemon_path("app/yard.yaml");
    ck_assert_int_eq(file_write(path, text, 0600, &error), 0);
}

void test_daemon_trust(const char *text)
{
    test_daemon_write_config(text);
    json_auto_t *shown = request_result("trust", NULL);
    AUTO_FREE char *fields = text_format("{\"approve\": \"%s\"}", json_text(shown, "digest"));
    request_do("trust", fields);
}

struct project test_daemon_project(void)
{
    AUTO_PROJECTS struct project_list projects = project_list();
    ck_assert_uint_eq(projects.count, 1);
    return projects.items[0];
}

const char *test_daemon_vm_name(void)
{
    static char name[sizeof(BACKEND_VM_PREFIX) + PROJECT_ID_LENGTH];
    if (!*name)
        snprintf(name, sizeof(name), BACKEND_VM_PREFIX "%s", test_daemon_project().id);
    return name;
}

void test_daemon_make_data_disk(void)
{
    const struct project project = test_daemon_project();
    AUTO_FREE char *seed = test_daemon_path("seed.qcow2");
    const struct program create = {
        .arguments = PROGRAM_ARGUMENTS("qemu-img", "create", "-q", "-f", "qcow2", seed, "1G")};
    struct error error;
    ck_assert_msg(program_run(&create, NULL, &error) == 0, "%s", error.message);
    ck_assert_msg(data_disk_ensure(&project, seed, &error) == 0, "%s", error.message);
}

int request_begin(const char *operation, const char *fields)
{
    AUTO_FREE char *folder = test_daemon_path("app");
    AUTO_FREE char *socket = places_control_socket(home_places());
    json_auto_t *request = json_pack("{si ss ss s{ss ss ss}}", "version", CONTROL_VERSION, "op",
                                     operation, "folder", folder, "settings", "PATH",
                                     getenv("PATH"), "YARD_CPUS", "1", "YARD_MEMORY", "1GiB");
    json_auto_t *more = json_loads(fields ? fields : "{}", 0, NULL);
    ck_assert_int_eq(json_object_update_recursive(request, more), 0);
    AUTO_BUFFER struct buffer line = {0};
    control_put(&line, request);
    const int connection = io_connect(socket, IO_BLOCKING);
    ck_assert_int_eq(io_write(connection, line.data, line.length), 0);
    return connection;
}

json_t *request_answer(int connection)
{
    AUTO_BUFFER struct buffer input = {0};
    for (;;) {
        json_auto_t *message = NULL;
        while (control_take(&input, &message, &error) == 0)
            ck_assert_int_gt(io_read_some(connection, &input, NULL, TASK_FOREVER, &error), 0);
        const char *type = json_text(message, "type");
        if (text_equal(type, "result") || text_equal(type, "error"))
            return json_incref(message);
    }
}

json_t *request_end(int connection)
{
    json_auto_t *answer = request_answer(connection);
    close(connection);
    ck_assert_msg(json_at(answer, "result"), "%s", json_text(answer, "message"));
    return json_incref(json_at(answer, "result"));
}

char *request_end_failing(int connection)
{
    json_auto_t *answer = request_answer(connection);
    close(connection);
    ck_assert_str_eq(json_text(answer, "type"), "error");
    return text_copy(json_text(answer, "message"));
}

json_t *request_result(const char *operation, const char *fields)
{
    return request_end(request_begin(operation, fields));
}

void request_do(const char *operation, const char *fields)
{
    json_decref(request_result(operation, fields));
}

void request_fails(const char *operation, const char *fields, const char *part)
{
    AUTO_FREE char *message = request_end_failing(request_begin(operation, fields));
    assert_has(message, part);
}

bool status_is(const char *path, const char *text)
{
    json_auto_t *status = request_result("status", NULL);
    return text_equal(json_text(status, path), text);
}

bool status_has(const char *path, const char *part)
{
    json_auto_t *status = request_result("status", NULL);
    AUTO_FREE char *text = json_dumps(json_at(status, path), JSON_ENCODE_ANY);
    return text && strstr(text, part);
}

uint64_t status_count(const char *path)
{
    json_auto_t *status = request_result("status", NULL);
    return json_count(status, path);
}
