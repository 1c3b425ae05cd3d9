/* yard-agent: runs as root in the guest, and does there what yardd asks. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "common/log.h"
#include "common/loop/loop.h"
#include "common/os/file.h"
#include "common/text.h"
#include "guest/authority/runtime_front.h"
#include "guest/channel.h"
#include "guest/engine/socket.h"
#include "guest/libraries.h"
#include "guest/mirrors/pull_service.h"
#include "guest/net/dns.h"
#include "guest/net/firewall.h"
#include "guest/net/listeners.h"
#include "guest/net/refusals.h"
#include "guest/net/standin.h"
#include "guest/net/tcp.h"
#include "guest/net/udp.h"
#include "guest/services.h"
#include "guest/share/shares.h"
#include "guest/system/engine_nap.h"
#include "guest/system/freeze.h"
#include "guest/system/power_button.h"
#include "guest/system/reclaim.h"

static void tell_systemd_ready(void)
{
    static const char message[] = "READY=1";
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *path = getenv("NOTIFY_SOCKET");
    text_store(address.sun_path, sizeof(address.sun_path), path ? path : "");
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    sendto(fd, message, sizeof(message) - 1, 0, (struct sockaddr *)&address, sizeof(address));
}

/* The channel comes last, so that yardd hears only from an agent that is whole. */
static int start_network(struct error *error)
{
    static int (*const steps[])(struct error *) = {
        firewall_start, refusals_start, tcp_start, udp_start, dns_start,
    };
    if (file_make_folders("/run/yard", 0755, error) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (steps[i](error) < 0)
            return -1;
    return channel_start(services_accept, error);
}

int main(int argc, char **argv)
{
    /* On the host, yardd asks which files must travel with the agent. */
    if (argc == 2 && text_equal(argv[1], "--libraries"))
        return libraries_print();
    if (!file_exists("/usr/lib/yard/agent/loader")) {
        fputs("yard-agent runs only inside a yard VM\n", stderr);
        return 2;
    }
    if (argc > 1 && text_equal(argv[1], RUNTIME_FRONT_OPTION))
        return runtime_front_main(argv + 1);

    struct error error;
    signal(SIGPIPE, SIG_IGN);
    loop_open();
    engine_socket_start(pull_service_connect);
    freeze_recover();
    standin_load("/run/yard/names");
    if (start_network(&error) < 0) {
        log_line("yard-agent: %s", error.message);
        return 1;
    }
    listeners_start();
    shares_follow_host();
    reclaim_start();
    engine_nap_start();
    power_button_start();
    tell_systemd_ready();
    return uv_run(loop_get(), UV_RUN_DEFAULT);
}
