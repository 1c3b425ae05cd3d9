/* The rules that yardd last gave this process. They refuse everything at first. */
#pragma once

#include "model/egress_rules.h"

/* The address never changes. */
const struct egress_rules *current_rules(void);
/* Copies them. */
void current_rules_replace(const struct egress_rules *rules);
/* Opens one more port of the host's loopback for a time. Port 0 closes it. */
void current_rules_open_control_port(uint16_t port, uint32_t milliseconds);
bool current_rules_have_host_port(uint16_t port);
