/* The client library against a server that is suspended once it has the request. */
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/client/client.h"
#include "common/os/file.h"
#include "common/os/io.h"
#include "common/os/path.h"
#include "common/os/process.h"
#include "common/os/system.h"
#include "tests/unit/fake/wait.h"
#include "tests/unit/suites.h"

static struct error error;

static pid_t serve_and_suspend(const char *path)
{
    const pid_t child = check_fork();
    if (child != 0)
        return child;
    const int listening = io_listen(path, 0600);
    task_wait(NULL, listening, POLLIN, TASK_FOREVER, &error);
    task_wait(NULL, system_accept(listening), POLLIN, TASK_FOREVER, &error);
    raise(SIGSTOP);
    _exit(0);
}

START_TEST(a_client_stops_waiting_and_says_that_the_request_was_sent)
{
    char folder[] = "/tmp/yu-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(folder));
    AUTO_FREE char *path = path_join(folder, "server.sock");
    const pid_t server = serve_and_suspend(path);
    const struct client client = {.scoped_socket = path};
    AUTO_CLOSE int fd = -1;
    WAIT_UNTIL((fd = client_connect(&client, &error)) >= 0);
    ck_assert_int_eq(file_remove_tree(folder, &error), 0);

    ck_assert_int_eq(client_send(&client, fd, "status", NULL, &error), 0);
    ck_assert_ptr_null(client_await(&client, fd, &error));
    kill(server, SIGKILL);
    process_reap(server);
    assert_has(error.message, "is suspended");
    assert_has(error.message, "may yet be carried out");
}

TEST_GROUP(suspension)
{
    tcase_add_test(tests, a_client_stops_waiting_and_says_that_the_request_was_sent);
}
