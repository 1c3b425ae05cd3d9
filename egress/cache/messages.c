#include "egress/cache/messages.h"

#include "common/text.h"

struct cache_message cache_message_about(enum cache_message_type type,
                                         const struct endpoint *endpoint)
{
    struct cache_message message = {.type = type, .port = endpoint->port};
    text_store(message.host, sizeof(message.host), endpoint->host);
    return message;
}

bool cache_message_endpoint(struct cache_message *message, struct endpoint *endpoint)
{
    *endpoint = (struct endpoint){.transport = TRANSPORT_TCP, .port = message->port};
    message->host[sizeof(message->host) - 1] = '\0';
    return endpoint_clean_host(message->host, endpoint->host);
}
