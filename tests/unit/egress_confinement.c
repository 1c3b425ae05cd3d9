/* What yard-egress can no longer do, and what yardd refuses to hear from it. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/process.h"
#include "egress/confinement.h"
#include "egress/supervisor/protocol.h"
#include "tests/unit/suites.h"

static long read_a_file(void)
{
    return syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDONLY);
}

static long write_a_file(void)
{
    return syscall(SYS_openat, AT_FDCWD, "/dev/null", O_WRONLY);
}

static long make_a_local_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM, 0);
}

static long make_a_tcp_socket(void)
{
    return socket(AF_INET, SOCK_STREAM, 0);
}

static long listen_for_connections(void)
{
    return listen(socket(AF_INET, SOCK_STREAM, 0), 1);
}

static long run_a_program(void)
{
    return syscall(SYS_execve, "/bin/true", (const char *[]){"true", NULL}, NULL);
}

static long signal_its_parent(void)
{
    return kill(0, 0);
}

static long make_memory_executable(void)
{
    return syscall(SYS_mmap, NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static const struct {
    long (*call)(void);
    enum confinement_role role;
    bool permitted;
} calls[] = {
    {make_a_tcp_socket, CONFINEMENT_FILTER, true},
    {read_a_file, CONFINEMENT_FILTER, false},
    {make_a_local_socket, CONFINEMENT_FILTER, false},
    {listen_for_connections, CONFINEMENT_FILTER, false},
    {run_a_program, CONFINEMENT_FILTER, false},
    {signal_its_parent, CONFINEMENT_FILTER, false},
    {make_memory_executable, CONFINEMENT_FILTER, false},
    {read_a_file, CONFINEMENT_RESOLVER, true},
    {write_a_file, CONFINEMENT_RESOLVER, false},
    {run_a_program, CONFINEMENT_RESOLVER, false},
    {signal_its_parent, CONFINEMENT_RESOLVER, false},
};

enum outcome {
    WORKED,
    FORBIDDEN,
    FAILED_OTHERWISE,
};

START_TEST(the_process_can_make_only_the_calls_of_its_role)
{
    const pid_t child = fork();
    if (child == 0) {
        struct error error;
        enum outcome outcome = FAILED_OTHERWISE;
        const bool confined = confinement_enter(calls[_i].role, STDERR_FILENO + 1, &error) == 0;
        if (confined && calls[_i].call() != -1)
            outcome = WORKED;
        else if (confined && errno == EPERM)
            outcome = FORBIDDEN;
        syscall(SYS_exit_group, outcome);
    }
    ck_assert_int_eq(process_reap(child), calls[_i].permitted ? WORKED : FORBIDDEN);
}

static int folder;

static long write_in_its_folder(void)
{
    return openat(folder, "file", O_WRONLY | O_CREAT, 0600);
}

static long write_beside_its_folder(void)
{
    return openat(folder, "../file", O_WRONLY | O_CREAT, 0600);
}

static long make_a_pair_of_streams(void)
{
    return socketpair(AF_UNIX, SOCK_STREAM, 0, (int[2]){0});
}

static long make_a_pair_for_datagrams(void)
{
    return socketpair(AF_UNIX, SOCK_DGRAM, 0, (int[2]){0});
}

static const struct {
    long (*call)(void);
    int failure; /* 0 if it works */
} cache_calls[] = {
    {write_in_its_folder, 0},
    {write_beside_its_folder, EACCES},
    {read_a_file, EACCES},
    {make_a_pair_of_streams, 0},
    {make_a_pair_for_datagrams, EPERM},
    {make_a_tcp_socket, EPERM},
    {make_a_local_socket, EPERM},
    {run_a_program, EPERM},
    {make_memory_executable, EPERM},
};

START_TEST(the_image_cache_has_one_folder_and_no_network)
{
    struct error error;
    char parent[] = "/tmp/yard-unit.XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(parent));
    AUTO_FREE char *path = path_join(parent, "store");
    ck_assert_int_eq(file_make_folders(path, 0700, &error), 0);
    const pid_t child = fork();
    if (child == 0) {
        folder = open(path, O_RDONLY | O_DIRECTORY);
        if (confinement_enter_folder(folder, &error) < 0)
            syscall(SYS_exit_group, ENOSYS);
        syscall(SYS_exit_group, cache_calls[_i].call() == -1 ? errno : 0);
    }
    const int status = process_reap(child);
    file_remove_tree(parent, &error);
    ck_assert_int_eq(status, cache_calls[_i].failure);
}

static const struct {
    const char *line, *complaint;
} reports[] = {
    {"{\"type\":\"log\",\"host\":\"a.test\",\"port\":80}\n", NULL},
    {"{\"type\":\"set-rules\"}\n", "\"type\""},
    {"{\"type\":\"log\"}\n", "\"host\""},
    {"{\"type\":\"log\",\"host\":\"a\\u001b[2J\"}\n", "\"host\""},
    {"{\"type\":\"log\",\"host\":\"a.test\",\"port\":65536}\n", "\"port\""},
    {"{\"type\":\"log\",\"host\":\"a.test\",\"verdict\":999}\n", "\"verdict\""},
    {"{\"type\":\"ready\",\"text\":\"$(words)\"}\n", "\"text\""},
    {"[]\n", "not a JSON object"},
};

START_TEST(yardd_takes_only_well_formed_reports)
{
    AUTO_BUFFER struct buffer input = {0};
    struct egress_message message;
    struct error error;
    buffer_add_text(&input, reports[_i].line);
    const int result = egress_message_take(&input, &message, NULL, &error);
    ck_assert_int_eq(result, reports[_i].complaint ? -1 : 1);
    if (reports[_i].complaint)
        assert_has(error.message, reports[_i].complaint);
}

START_TEST(a_report_without_an_end_is_refused_at_the_limit)
{
    AUTO_BUFFER struct buffer input = {0};
    struct egress_message message;
    struct error error;
    buffer_printf(&input, "%*s", EGRESS_REPORT_LIMIT, "");
    ck_assert_int_eq(egress_message_take(&input, &message, NULL, &error), 0);
    buffer_add_text(&input, " ");
    ck_assert_int_eq(egress_message_take(&input, &message, NULL, &error), -1);
}

TEST_GROUP(egress_confinement)
{
    ADD_TABLE(tests, the_process_can_make_only_the_calls_of_its_role, calls);
    ADD_TABLE(tests, the_image_cache_has_one_folder_and_no_network, cache_calls);
    ADD_TABLE(tests, yardd_takes_only_well_formed_reports, reports);
    tcase_add_test(tests, a_report_without_an_end_is_refused_at_the_limit);
}
