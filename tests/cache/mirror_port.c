/*
 * Usage: mirror-port SOCKET HOST PORT CACHE LIMIT RULE…
 *
 * One project's image cache, with no VM. It plays yardd to a real yard-egress, whose allow list has
 * the rules, and plays the agent for the connections that come on SOCKET: each leads to the mirror
 * of HOST:PORT. It prints the egress log whenever that changes. SIGUSR1 empties the allow list.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/loop/listener.h"
#include "common/loop/mux.h"
#include "common/loop/relay.h"
#include "common/net/connect_outcome.h"
#include "common/os/io.h"
#include "common/os/system.h"
#include "common/protocol/channel.h"
#include "common/text.h"
#include "daemon/egress/egress_process.h"

struct client {
    int fd;
    struct stream *stream;
};

static char *target;
static const char *socket_path;
static struct egress_rules rules;
static struct egress_process *egress;
static struct stream *port;
static struct mux *mux;

static void on_refused(void *context)
{
    AUTO_FREE struct client *client = context;
    stream_close(client->stream);
    memory_close_at(&client->fd);
}

static void on_outcome(void *context, const char *data, size_t length)
{
    struct client *client = context;
    if (data[0] != CONNECT_DONE) {
        on_refused(client);
        return;
    }
    relay_start(stream_from_fd(client->fd), client->stream, NULL, NULL);
    free(client);
}

static void on_accepted(void *context, int fd)
{
    static const struct stream_handler handler = {on_outcome, on_refused, NULL, on_refused};
    struct client *client = memory_new(sizeof(*client));
    *client = (struct client){fd, mux_open(mux, target)};
    stream_attach(client->stream, &handler, client);
}

static void on_port_lost(void *context)
{
    fputs("yard-egress has closed the port\n", stderr);
    loop_exit(1);
}

static void on_mux_lost(void *context, const char *reason)
{
    on_port_lost(context);
}

static void on_greeting(void *context, const char *data, size_t length)
{
    static const struct mux_handler handler = {.lost = on_mux_lost};
    static struct buffer heard;
    buffer_add(&heard, data, length);
    const char *hello = strstr(buffer_text(&heard), CHANNEL_HELLO);
    if (!hello || !strchr(hello, '\n'))
        return;
    AUTO_FREE char *ready = text_format(CHANNEL_READY "%s", hello + strlen(CHANNEL_HELLO));
    stream_write(port, ready, strlen(ready));
    mux = mux_new(port, NULL, UINT16_MAX, &handler, NULL);
    listener_new(io_listen(socket_path, 0600), on_accepted, NULL);
}

static int dial(void *context)
{
    static const struct stream_handler handler = {on_greeting, on_port_lost, NULL, on_port_lost};
    int ends[2];
    if (system_socket_pair(ends) < 0)
        return -1;
    io_set_blocking(ends[0], false);
    port = stream_from_fd(ends[1]);
    stream_attach(port, &handler, NULL);
    return ends[0];
}

static void print_log(void *context)
{
    json_auto_t *log = egress_process_log(egress, 0);
    json_dumpf(log, stdout, JSON_COMPACT);
    puts("");
    fflush(stdout);
}

static void refuse_all(uv_signal_t *handle, int number)
{
    const struct egress_rules none = {.generation = rules.generation + 1,
                                      .image_cache = rules.image_cache};
    egress_process_apply(egress, &none, NULL, NULL);
}

int main(int argc, char **argv)
{
    static const struct egress_process_handler handler = {.dial = dial, .logged = print_log};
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
    signal(SIGPIPE, SIG_IGN);
    loop_open();
    uv_signal_init(loop_get(), &narrowing);
    uv_signal_start(&narrowing, refuse_all, SIGUSR1);
    egress = egress_process_new(NULL, &handler, NULL);
    egress_process_apply(egress, &rules, NULL, NULL);
    egress_process_connect(egress);
    return uv_run(loop_get(), UV_RUN_DEFAULT);
}
