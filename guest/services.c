#include "guest/services.h"

#include "common/loop/flow.h"
#include "common/loop/relay.h"
#include "common/net/endpoint.h"
#include "common/protocol/channel.h"
#include "common/text.h"
#include "guest/calls.h"
#include "guest/engine/socket.h"
#include "guest/net/listeners.h"
#include "guest/session.h"
#include "guest/system/freeze.h"

static void relay_to(struct stream *stream, int fd)
{
    if (fd < 0)
        stream_close(stream);
    else
        relay_start(stream, stream_from_fd(fd), NULL, NULL);
}

static void serve_port(struct stream *stream, const char *target)
{
    struct endpoint endpoint;
    struct address address;
    int fd = -1;
    if (endpoint_parse(target, &endpoint) && address_parse(endpoint.host, &address))
        fd = address_connect(&address, endpoint.port, endpoint.transport);
    if (fd >= 0 && endpoint.transport == TRANSPORT_UDP)
        flow_to_socket(stream, fd, NULL, NULL);
    else
        relay_to(stream, fd);
}

void services_accept(struct stream *stream, const char *target)
{
    if (text_equal(target, "engine") || text_equal(target, "session"))
        listeners_expect_change();
    if (text_equal(target, "engine"))
        engine_socket_serve(stream);
    else if (text_equal(target, "session"))
        session_serve(stream);
    else if (text_equal(target, "listeners"))
        listeners_subscribe(stream);
    else if (text_equal(target, CHANNEL_FREEZE))
        freeze_serve(stream);
    else if (text_starts(target, "call "))
        calls_serve(stream, target + sizeof("call"));
    else
        serve_port(stream, target);
}
