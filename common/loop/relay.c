#include "common/loop/relay.h"

#include <stdlib.h>
#include <sys/socket.h>

#include "common/loop/loop.h"
#include "common/os/system.h"

struct side {
    struct relay *relay;
    struct side *other;
    struct stream *stream;
    bool ended, broken;
};

struct relay {
    struct side client, server;
    struct relay_hooks hooks;
    void *context;
    bool held, server_held, stopped;
};

void relay_stop(struct relay *relay)
{
    relay->stopped = true;
    stream_close(relay->client.stream);
    stream_close(relay->server.stream);
    loop_post(free, relay);
}

static bool is_delivered(const struct side *side)
{
    return side->broken || stream_is_flushed(side->stream);
}

static void settle(struct relay *relay)
{
    const struct side *client = &relay->client, *server = &relay->server;
    if (relay->stopped)
        return;
    const bool over = client->broken || server->broken || (client->ended && server->ended);
    if (over && is_delivered(client) && is_delivered(server)) {
        relay_stop(relay);
        if (relay->hooks.closed)
            relay->hooks.closed(relay->context);
        return;
    }
    stream_pause(client->stream, over || relay->held || stream_is_backed_up(server->stream));
    stream_pause(server->stream, over || relay->server_held || stream_is_backed_up(client->stream));
}

static void on_data(void *context, const char *data, size_t length)
{
    const struct side *side = context;
    struct relay *relay = side->relay;
    if (side->broken)
        return;
    if (side == &relay->server && relay->hooks.from_server)
        relay->hooks.from_server(relay->context, data, length);
    else if (side == &relay->client && relay->hooks.from_client)
        relay->hooks.from_client(relay->context, data, length);
    else if (!relay->stopped)
        stream_write(side->other->stream, data, length);
    settle(relay);
}

static void on_end(void *context)
{
    struct side *side = context;
    side->ended = true;
    stream_finish(side->other->stream);
    settle(side->relay);
}

static void on_flushed(void *context)
{
    const struct side *side = context;
    settle(side->relay);
}

static void on_broken(void *context)
{
    struct side *side = context;
    side->broken = true;
    settle(side->relay);
}

static const struct stream_handler handler = {on_data, on_end, on_flushed, on_broken};

struct relay *relay_start(struct stream *client, struct stream *server,
                          const struct relay_hooks *hooks, void *context)
{
    struct relay *relay = memory_new(sizeof(*relay));
    relay->client = (struct side){.relay = relay, .other = &relay->server, .stream = client};
    relay->server = (struct side){.relay = relay, .other = &relay->client, .stream = server};
    if (hooks)
        relay->hooks = *hooks;
    relay->context = context;
    stream_attach(client, &handler, &relay->client);
    stream_attach(server, &handler, &relay->server);
    return relay;
}

void relay_to_server(struct relay *relay, const void *data, size_t length)
{
    stream_write(relay->server.stream, data, length);
}

void relay_to_client(struct relay *relay, const void *data, size_t length)
{
    stream_write(relay->client.stream, data, length);
}

void relay_hold(struct relay *relay, bool held)
{
    relay->held = held;
    stream_pause(relay->client.stream, held || stream_is_backed_up(relay->server.stream));
}

void relay_hold_server(struct relay *relay, bool held)
{
    relay->server_held = held;
    stream_pause(relay->server.stream, held || stream_is_backed_up(relay->client.stream));
}

void relay_finish(struct relay *relay)
{
    stream_finish(relay->client.stream);
    stream_finish(relay->server.stream);
}

void relay_cut_off_server(struct relay *relay)
{
    relay->server.broken = true;
}

void relay_replace_server(struct relay *relay, struct stream *server)
{
    stream_close(relay->server.stream);
    relay->server = (struct side){.relay = relay, .other = &relay->client, .stream = server};
    stream_attach(server, &handler, &relay->server);
}

int relay_to_socket(struct stream *stream)
{
    int ends[2];
    if (system_socket_pair(ends) < 0) {
        stream_close(stream);
        return -1;
    }
    relay_start(stream_from_fd(ends[0]), stream, NULL, NULL);
    return ends[1];
}
