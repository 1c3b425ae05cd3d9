/* What yard-egress can no longer do, and what yardd refuses to hear from it. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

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
    ADD_TABLE(tests, yardd_takes_only_well_formed_reports, reports);
    tcase_add_test(tests, a_report_without_an_end_is_refused_at_the_limit);
}
