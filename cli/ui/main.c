/* yard-ui: the server behind `yard ui`. It serves the page, and passes its requests to yardd. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/ui/browser.h"
#include "cli/ui/listener.h"
#include "cli/ui/server.h"
#include "common/text.h"

/* Before any thread starts, so that they all inherit it. */
static sigset_t block_ending_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signals;
}

static int serve(bool opens_browser, struct error *error)
{
    AUTO_ASSETS struct assets assets = {0};
    if (assets_load(&assets, error) < 0)
        return -1;
    uint16_t port;
    const int listening = listener_open(&port, error);
    if (listening < 0)
        return -1;
    const struct gate gate = gate_new(port);
    const sigset_t ending_signals = block_ending_signals();
    struct server *server = server_start(listening, &gate, &assets, error);
    if (!server)
        return -1;

    AUTO_FREE char *address = gate_address(&gate);
    AUTO_FREE char *launcher = opens_browser ? browser_open(address) : NULL;
    output_line("%s", address);
    fflush(stdout);
    output_step("Keep that address to yourself. Press Ctrl-C to stop serving the page.");

    int received;
    sigwait(&ending_signals, &received);
    if (launcher)
        unlink(launcher);
    server_stop(server);
    return 0;
}

int main(int argc, char **argv)
{
    struct error error;
    signal(SIGPIPE, SIG_IGN);
    if (argc != 2)
        error_fail(&error, "yard-ui is a helper that yard starts by itself; run `yard ui`");
    else if (serve(text_equal(argv[1], "open"), &error) == 0)
        return 0;
    output_error(&error);
    return 1;
}
