/* What a trial can try. main.c says what each one's name and amount mean. */
#pragma once

#include "tests/net_probe/trial.h"

trial_function tcp_connect, tcp_closed_port, tcp_echo, tcp_server_first, tcp_idle, tcp_large;
trial_function tcp_reset_before_data, tcp_reset_with_data, tcp_reset_after_data, tcp_client_resets;
trial_function tcp_write_after_close, tcp_client_half_closes, tcp_server_half_closes;
trial_function tcp_slow_client, tcp_slow_server, tcp_full_backlog, tcp_reset_amid_upload;
trial_function tcp_urgent_byte, tcp_source;

trial_function datagram_echo, datagram_closed_port, datagram_ping;

trial_function dns_lookup;
/* Returns only if `type` is not the name of a record type. */
void dns_query(const char *type, const struct trial *trial);

trial_function load_at_once, load_in_turn, load_lookups;
/* Until its input ends, it times connections that carry one round trip. Prints their median. */
void load_time_round_trips(const struct trial *trial);
