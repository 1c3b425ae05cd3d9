/* The servers that net-probe's client talks to. Neither returns. */
#pragma once

#include <stdint.h>
#include <stdnoreturn.h>

/* Serves the ports of `enum wire_port`, on an IPv6 address. "::" means all, IPv4 too. */
noreturn void server_run(uint16_t first_port, const char *address);

/*
 * A resolver that misbehaves by a name's first label: `servfail` and `refused` get that code, and
 * `mute` gets nothing. Any other name has `answer_address`, after 300 ms if it holds ".slow.".
 */
noreturn void bad_resolver_run(uint16_t port, const char *own_address, const char *answer_address);
