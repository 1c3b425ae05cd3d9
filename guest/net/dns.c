#include "guest/net/dns.h"

#include <stdlib.h>

#include "common/loop/exchange.h"
#include "common/loop/flow.h"
#include "common/loop/listener.h"
#include "common/loop/loop.h"
#include "common/protocol/channel.h"
#include "common/text.h"
#include "guest/channel.h"
#include "guest/net/dns_answer.h"
#include "guest/net/standin.h"

enum {
    ANSWER_MS = 30000,
    UNREAD_BYTES = 8 * 1024 * 1024, /* a burst of some thousand questions */
};

/* A client over TCP, where messages are framed just as a flow's datagrams are. */
struct connection {
    struct flow *flow; /* NULL once closed */
    unsigned holders;
};

struct query {
    struct dns_question question;
    struct connection *connection; /* NULL over UDP */
    struct sockaddr_in asker;
};

static struct watch *datagrams;

static void release(struct connection *connection)
{
    if (connection && --connection->holders == 0)
        free(connection);
}

static void send_reply(struct query *query, struct buffer *reply)
{
    if (query->connection && query->connection->flow) {
        flow_send(query->connection->flow, reply->data, reply->length);
    } else if (!query->connection) {
        if (reply->length > query->question.room) {
            buffer_free(reply);
            dns_message_truncated(&query->question, reply);
        }
        sendto(watch_fd(datagrams), reply->data, reply->length, 0, (struct sockaddr *)&query->asker,
               sizeof(query->asker));
    }
    release(query->connection);
    free(query);
}

static void on_answer(void *context, struct stream *stream, const struct buffer *answer)
{
    struct query *query = context;
    stream_close(stream);
    /* An asker over UDP asks again if it hears nothing, but gives up at a failure. */
    if (!query->connection && dns_answer_is_busy(answer)) {
        free(query);
        return;
    }
    AUTO_BUFFER struct buffer reply = {0};
    dns_answer_from_host(&query->question, answer, &reply);
    send_reply(query, &reply);
}

static void ask(const struct query *incoming)
{
    struct query *query = memory_new(sizeof(*query));
    *query = *incoming;
    const struct dns_question *question = &query->question;
    AUTO_BUFFER struct buffer reply = {0};
    if (dns_answer_locally(question, &reply)) {
        send_reply(query, &reply);
        return;
    }
    AUTO_FREE char *target = text_format(CHANNEL_LOOKUP "%u %s", question->type, question->name);
    struct stream *stream = channel_open(target);
    if (!stream) {
        on_answer(query, NULL, NULL);
        return;
    }
    stream_finish(stream);
    exchange_read(stream, FLOW_DATAGRAM_LIMIT, ANSWER_MS, on_answer, query);
}

static void on_datagram(void *context)
{
    (void)context;
    uint8_t message[4096];
    struct query query = {0};
    socklen_t size = sizeof(query.asker);
    const ssize_t length = recvfrom(watch_fd(datagrams), message, sizeof(message), 0,
                                    (struct sockaddr *)&query.asker, &size);
    if (length > 0 && dns_message_parse(message, (size_t)length, &query.question))
        ask(&query);
}

static bool on_message(void *context, const char *data, size_t length)
{
    struct query query = {.connection = context};
    if (!dns_message_parse((const uint8_t *)data, length, &query.question))
        return false;
    query.connection->holders++;
    ask(&query);
    return true;
}

static void on_closed(void *context)
{
    struct connection *connection = context;
    connection->flow = NULL;
    release(connection);
}

static void on_accepted(void *context, int fd)
{
    (void)context;
    static const struct flow_handler handler = {on_message, on_closed};
    struct connection *connection = memory_new(sizeof(*connection));
    *connection = (struct connection){flow_new(stream_from_fd(fd), &handler, connection), 1};
}

int dns_start(struct error *error)
{
    struct address address;
    address_parse(STANDIN_RESOLVER, &address);
    const int udp = address_listen(&address, NS_DEFAULTPORT, TRANSPORT_UDP);
    const int tcp = address_listen(&address, NS_DEFAULTPORT, TRANSPORT_TCP);
    if (udp < 0 || tcp < 0)
        return error_errno(error, "cannot serve DNS");
    setsockopt(udp, SOL_SOCKET, SO_RCVBUFFORCE, &(int){UNREAD_BYTES}, sizeof(int));
    datagrams = watch_new(udp, on_datagram, NULL);
    listener_new(tcp, on_accepted, NULL);
    return 0;
}
