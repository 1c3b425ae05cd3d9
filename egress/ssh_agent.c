#include "egress/ssh_agent.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "common/loop/relay.h"
#include "egress/current_rules.h"
#include "egress/supervisor/supervisor.h"

enum {
    CLIENT_LIMIT = 512
};

struct client {
    struct stream *guest; /* until there is a relay */
    struct supervisor_question *question;
    struct relay *relay;
    LIST_ENTRY(client) sibling;
};

static LIST_HEAD(, client) clients;
static size_t client_count;

static void forget(void *context)
{
    struct client *client = context;
    LIST_REMOVE(client, sibling);
    client_count--;
    supervisor_cancel(client->question);
    stream_close(client->guest);
    free(client);
}

static void on_agent(void *context, bool yes, int fd)
{
    static const struct relay_hooks hooks = {.closed = forget};
    (void)yes;
    struct client *client = context;
    client->question = NULL;
    if (fd < 0) {
        forget(client);
        return;
    }
    client->relay = relay_start(client->guest, stream_from_fd(fd), &hooks, client);
    client->guest = NULL;
}

void ssh_agent_open(struct stream *stream)
{
    if (!current_rules()->ssh_agent_socket || client_count >= CLIENT_LIMIT) {
        stream_close(stream);
        return;
    }
    struct client *client = memory_new(sizeof(*client));
    client->guest = stream;
    client->question = supervisor_ask(EGRESS_ASK_SSH_AGENT, NULL, on_agent, client);
    LIST_INSERT_HEAD(&clients, client, sibling);
    client_count++;
}

void ssh_agent_close_all(void)
{
    for (struct client *client = LIST_FIRST(&clients), *next; client; client = next) {
        next = LIST_NEXT(client, sibling);
        if (client->relay)
            relay_stop(client->relay);
        forget(client);
    }
}

bool ssh_agent_any(void)
{
    return client_count > 0;
}
