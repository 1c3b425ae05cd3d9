/* The lima and podman backends, on programs that hang and on tickets that are stored. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "backends/calls.h"
#include "backends/lima/lima.h"
#include "backends/podman/podman.h"
#include "common/os/file.h"
#include "common/os/io.h"
#include "common/os/path.h"
#include "common/text.h"
#include "tests/unit/suites.h"

#define LIMA_LISTS_IT "echo '{\"name\": \"yard-1\", \"dir\": \"/d\", \"status\": \"Running\"}'"
#define PODMAN_LISTS_IT "echo '[{\"Name\": \"yard-1\", \"Running\": true}]'"

static char folder[] = "/tmp/yard-unit.XXXXXX";
static struct backend_vm vm = {.name = "yard-1"};

static void make_folder(void)
{
    struct error error;
    ck_assert_ptr_nonnull(mkdtemp(folder));
    vm.run_folder = path_join(folder, "run");
    vm.state_folder = path_join(folder, "state");
    ck_assert_int_eq(file_make_folders(vm.run_folder, 0700, &error), 0);
    AUTO_FREE char *path = text_format("%s:/usr/bin:/bin", folder);
    setenv("PATH", path, 1);
}

static void remove_folder(void)
{
    struct error error;
    file_remove_tree(folder, &error);
}

/* `cases` are the arms of a shell's `case` on all the arguments. */
static void install_tool(const struct backend *backend, const char *cases)
{
    struct error error;
    AUTO_FREE char *path = path_join(folder, backend->tool);
    AUTO_FREE char *script = text_format("#!/bin/sh\ncase $* in\n%s\nesac\n", cases);
    ck_assert_int_eq(file_write(path, script, 0700, &error), 0);
}

static const struct {
    const struct backend *backend;
    const char *cases;
} hangs[] = {
    {&lima_backend, "*) exec sleep 600;;"},
    {&lima_backend, "list*) " LIMA_LISTS_IT ";; *) exec sleep 600;;"},
    {&podman_backend, "*) exec sleep 600;;"},
    {&podman_backend, "*list*) " PODMAN_LISTS_IT ";; --version) echo 5;; *) exec sleep 600;;"},
    {&podman_backend, "*) exec sleep 600 >&- 2>&-;;"},
};

START_TEST(a_stop_and_a_removal_end_when_the_tool_hangs)
{
    struct error error;
    install_tool(hangs[_i].backend, hangs[_i].cases);
    struct task task = task_within(NULL, 200);
    ck_assert_int_eq(backend_stop(hangs[_i].backend, &vm, &task, &error), -1);
    assert_has(error.message, "did not stop the VM in time");
    task = task_within(NULL, 200);
    ck_assert_int_eq(backend_remove(hangs[_i].backend, &vm, &task, &error), -1);
    assert_has(error.message, "did not remove the VM in time");
    /* The VM may still run, so the next yardd must still find its folder. */
    ck_assert(file_exists(vm.run_folder));
}

START_TEST(lima_is_stopped_by_force_when_its_gentle_stop_hangs)
{
    struct error error;
    install_tool(&lima_backend,
                 "list*) " LIMA_LISTS_IT ";; *--force*) touch \"$0.forced\";; *) exec sleep 600;;");
    const struct task task = task_within(NULL, 8000);
    ck_assert_msg(backend_stop(&lima_backend, &vm, &task, &error) == 0, "%s", error.message);
    AUTO_FREE char *mark = path_join(folder, "limactl.forced");
    ck_assert(file_exists(mark));
    ck_assert(!file_exists(vm.run_folder));
}

START_TEST(podman_is_not_sent_to_the_users_connection)
{
    struct error error;
    AUTO_LISTING struct backend_listing listing = {0};
    setenv("CONTAINER_CONNECTION", "elsewhere", 1);
    install_tool(&podman_backend,
                 "*) echo \"[{\\\"Name\\\": \\\"${CONTAINER_CONNECTION:-here}\\\"}]\";;");
    ck_assert_int_eq(backend_list(&podman_backend, folder, &listing, NULL, &error), 0);
    ck_assert_str_eq(listing.names.items[0], "here");
}

/* The stamp is that of an empty file from the first second of 1970, as every yard computes it. */
START_TEST(a_stored_ticket_opens_only_the_socket_that_it_was_made_for)
{
    AUTO_FREE char *socket = path_join(folder, "podman.sock");
    AUTO_CLOSE int listener = io_listen(socket, 0600);
    json_auto_t *ticket = json_pack("{ss ss s[ss]}", "socket", socket, "socket_stamp",
                                    "9d908ecfb6b256de", "ssh", "ssh", "host");
    vm.ticket = ticket;
    ck_assert_int_eq(podman_backend.open_engine(&vm), -1);
    ck_assert_int_eq(utimensat(AT_FDCWD, socket, (struct timespec[]){{0}, {0}}, 0), 0);
    AUTO_CLOSE int engine = podman_backend.open_engine(&vm);
    ck_assert_int_ge(engine, 0);
    AUTO_TEXT_LIST struct text_list ssh = {0};
    podman_backend.shell->command(&vm, &ssh);
    ck_assert_str_eq(ssh.items[1], "host");
    vm.ticket = NULL;
    ck_assert_int_eq(podman_backend.open_engine(&vm), -1);
}

TEST_GROUP(backend_tools)
{
    tcase_add_checked_fixture(tests, make_folder, remove_folder);
    ADD_TABLE(tests, a_stop_and_a_removal_end_when_the_tool_hangs, hangs);
    tcase_add_test(tests, lima_is_stopped_by_force_when_its_gentle_stop_hangs);
    tcase_add_test(tests, podman_is_not_sent_to_the_users_connection);
    tcase_add_test(tests, a_stored_ticket_opens_only_the_socket_that_it_was_made_for);
}
