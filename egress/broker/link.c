#include "egress/broker/link.h"

bool link_has_room(const struct link_peer *peer)
{
    return !peer->is_behind && peer->output.length < LINK_ENOUGH;
}

void link_free(struct link *link)
{
    buffer_free(&link->guest.input);
    buffer_free(&link->guest.output);
    buffer_free(&link->server.input);
    buffer_free(&link->server.output);
}
