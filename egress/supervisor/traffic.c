#include "egress/supervisor/traffic.h"

#include "egress/supervisor/supervisor.h"

static uint64_t sent, received;

void traffic_note_sent(size_t bytes)
{
    sent += bytes;
}

void traffic_note_received(size_t bytes)
{
    received += bytes;
}

void traffic_report(void)
{
    supervisor_send(
        &(struct egress_message){.type = EGRESS_TRAFFIC, .sent = sent, .received = received});
}
