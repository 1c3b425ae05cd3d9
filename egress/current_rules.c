#include "egress/current_rules.h"

#include "common/os/clock.h"

static struct egress_rules current;
static uint16_t control_port;
static int64_t control_until;

const struct egress_rules *current_rules(void)
{
    return &current;
}

void current_rules_replace(const struct egress_rules *rules)
{
    egress_rules_free(&current);
    egress_rules_copy(&current, rules);
}

void current_rules_open_control_port(uint16_t port, uint32_t milliseconds)
{
    control_port = port;
    control_until = clock_now() + milliseconds;
}

bool current_rules_have_host_port(uint16_t port)
{
    if (port == control_port && clock_now() < control_until)
        return true;
    return port_list_has(&current.host_ports, port);
}
