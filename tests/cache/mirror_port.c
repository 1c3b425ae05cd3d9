/*
 * Usage: mirror-port SOCKET HOST PORT CACHE LIMIT RULE…
 *
 * One project's image cache, with no VM. It plays yardd to a real yard-egress, whose allow list has
 * the rules, and plays the agent for the connections that come on SOCKET: each leads to the mirror
 * of HOST:PORT. It prints the egress log whenever that changes. SIGUSR1 empties the allow list.
 */
#include <signal.h>
#include <stdlib.h>

#include "common/loop/listener.h"
#include "common/os/io.h"
#include "common/protocol/channel.h"
#include "common/text.h"
#include "tests/support/played_agent.h"

static char *target;
static const char *socket_path;
static struct egress_rules rules;
static struct egress_process *egress;

static void on_accepted(void *context, int fd)
{
    played_agent_join(stream_from_fd(fd), target, "");
}

static void listen_for_clients(void *context)
{
    listener_new(io_listen(socket_path, 0600), on_accepted, NULL);
}

static void refuse_all(uv_signal_t *handle, int number)
{
    const struct egress_rules none = {.generation = rules.generation + 1,
                                      .image_cache = rules.image_cache};
    egress_process_apply(egress, &none, NULL, NULL);
}

int main(int argc, char **argv)
{
    static uv_signal_t narrowing;
    struct error error;
    if (argc < 6)
        return 2;
    socket_path = argv[1];
    target = text_format(CHANNEL_IMAGE_CACHE "tcp %s %s", argv[2], argv[3]);
    rules = (struct egress_rules){
        .generation = 1,
        .policy.mode = POLICY_ALLOWLIST,
        .proxy.https = getenv("https_proxy"),
        .image_cache = {strtoull(argv[5], NULL, 10), argv[4], getenv("SSL_CERT_FILE")},
    };
    for (int i = 6; i < argc; i++)
        if (policy_add(&rules.policy, argv[i], POLICY_ALLOW, &error) < 0)
            return 2;
    egress = played_agent_start(&rules, listen_for_clients);
    uv_signal_init(loop_get(), &narrowing);
    uv_signal_start(&narrowing, refuse_all, SIGUSR1);
    return uv_run(loop_get(), UV_RUN_DEFAULT);
}
