#include "tests/support/played_agent.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/loop/mux.h"
#include "common/loop/relay.h"
#include "common/net/connect_outcome.h"
#include "common/os/io.h"
#include "common/os/system.h"
#include "common/protocol/channel.h"
#include "common/text.h"

struct joining {
    struct stream *client, *stream;
    const char *greeting;
};

static struct egress_process *egress;
static struct stream *port;
static struct mux *mux;
static loop_function *on_ready;

static void on_refused(void *context)
{
    AUTO_FREE struct joining *joining = context;
    stream_close(joining->stream);
    stream_close(joining->client);
}

static void on_outcome(void *context, const char *data, size_t length)
{
    struct joining *joining = context;
    if (data[0] != CONNECT_DONE) {
        on_refused(joining);
        return;
    }
    stream_write(joining->client, joining->greeting, strlen(joining->greeting));
    relay_start(joining->client, joining->stream, NULL, NULL);
    free(joining);
}

void played_agent_join(struct stream *client, const char *target, const char *greeting)
{
    static const struct stream_handler handler = {on_outcome, on_refused, NULL, on_refused};
    struct joining *joining = memory_new(sizeof(*joining));
    *joining = (struct joining){client, mux_open(mux, target), greeting};
    stream_attach(client, NULL, NULL);
    stream_attach(joining->stream, &handler, joining);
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
    on_ready(NULL);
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

struct egress_process *played_agent_start(const struct egress_rules *rules, loop_function *ready)
{
    static const struct egress_process_handler handler = {.dial = dial, .logged = print_log};
    signal(SIGPIPE, SIG_IGN);
    loop_open();
    on_ready = ready;
    egress = egress_process_new(NULL, &handler, NULL);
    egress_process_apply(egress, rules, NULL, NULL);
    egress_process_connect(egress);
    return egress;
}
