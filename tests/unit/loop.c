/* The loop's thread, and how its process ends. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/loop/loop.h"
#include "tests/unit/suites.h"

enum {
    STATUS = 7
};

/* The tests below provoke reports that would read as failures. */
static void silence(void)
{
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
}

static void touch_the_loop(void *context)
{
    loop_get();
}

START_TEST(a_job_that_touches_the_loop_aborts)
{
    silence();
    loop_open();
    loop_job(touch_the_loop, NULL, NULL);
    uv_run(loop_get(), UV_RUN_DEFAULT);
}

static void stop_the_loop(void *context)
{
    uv_stop(loop_get());
}

static void work_for_ever(void *context)
{
    AUTO_FREE void *held = memory_new(100);
    for (;;)
        loop_call(stop_the_loop, held);
}

static void start_endless_job(void)
{
    loop_open();
    loop_job(work_for_ever, NULL, NULL);
    uv_run(loop_get(), UV_RUN_DEFAULT);
}

START_TEST(the_process_ends_with_its_status_while_a_job_holds_memory)
{
    start_endless_job();
    loop_exit(STATUS);
}

#ifdef __SANITIZE_ADDRESS__
START_TEST(a_leak_changes_that_status)
{
    silence();
    start_endless_job();
    for (int i = 0; i < 100; i++)
        memory_new(100);
    loop_exit(STATUS);
}
#endif

TEST_GROUP(loop)
{
    tcase_add_test_raise_signal(tests, a_job_that_touches_the_loop_aborts, SIGABRT);
    tcase_add_exit_test(tests, the_process_ends_with_its_status_while_a_job_holds_memory, STATUS);
#ifdef __SANITIZE_ADDRESS__
    tcase_add_exit_test(tests, a_leak_changes_that_status, 1);
#endif
}
