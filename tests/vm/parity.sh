# shellcheck shell=bash
# The VM's network against the host's own. Each trial of tests/net_probe runs once without yard and
# once through it, and must end alike, unless docs/network-differences.md says that it does not.

# Past the minute after which a firewall forgets a half-closed connection, counted from a first
# keepalive probe, and past two of the agent's heartbeats.
IDLE=${IDLE:-80}

# The tables of trials. A row is TRIAL|RESULT ON THE HOST.

CONNECTIONS='
echo|echoed
server-first|data, then closed
closed-port|connect: refused
full-backlog 3|connect: timed out
reset-before-data|connected, then reset
reset-with-data|data, then reset
reset-after-data|data, then reset
reset-amid-upload|reset
client-resets|server: reset
write-after-close|broken pipe
client-half-closes 1|late reply, then closed
server-half-closes 1|late reply, then closed
urgent-byte|delivered
at-once 600|none failed
large 8|intact
slow-client|held back, intact
slow-server|held back, intact
udp-echo 0|echoed
udp-echo 1200|echoed
udp-echo 60000|echoed
udp-closed-port 20|refused'

IDLE_CONNECTIONS="
idle $IDLE|echoed
client-half-closes 45|late reply, then closed
client-half-closes $IDLE|late reply, then closed
server-half-closes $IDLE|late reply, then closed"

LONG_WAITS="
connect silent.test $IDLE|connect: timed out
lookup mute.long.slow.test|try again"

DESTINATIONS='
echo 203.0.113.10|echoed
echo intranet.test|echoed
echo alias.site.test|echoed
closed-port 203.0.113.10|connect: refused
connect silent.test 3|connect: timed out
connect 203.0.113.12 3|connect: timed out
connect no-host.test|connect: host unreachable
connect no-network.test|connect: network unreachable
echo six.test|echoed
closed-port six.test|connect: refused
udp-echo six.test 100|echoed
echo 2001:db8::10|echoed
ping site.test 3|answered'

NAMES='
A records.test|A 203.0.113.20
A intranet.test|A 10.99.0.10
A alias.records.test|CNAME records.test, A 203.0.113.20
A six.test|no data
AAAA records.test|AAAA 2001:db8::20
CNAME alias.records.test|CNAME records.test
NS records.test|NS ns.records.test
SOA records.test|SOA ns.records.test admin.records.test 7
MX records.test|MX 10 site.test
TXT records.test|TXT some-text
TXT large.records.test|20 records of 4000 bytes, over TCP
SRV _sip._tcp.records.test|SRV 1 2 5060 site.test
CAA records.test|CAA 0 issue authority.test
SVCB records.test|SVCB 1 site.test
HTTPS records.test|HTTPS 1 site.test
PTR 20.113.0.203.in-addr.arpa|PTR records.test
A absent.test|NXDOMAIN
AAAA absent.test|NXDOMAIN
MX absent.test|NXDOMAIN
A text.records.test|no data
MX text.records.test|no data
A servfail.slow.test|SERVFAIL
MX servfail.slow.test|SERVFAIL
A refused.slow.test|REFUSED
MX refused.slow.test|REFUSED
lookup ReCoRdS.test.|found
lookup absent.test|no such name
lookup text.records.test|no address
lookup servfail.slow.test|try again
lookups slow.test 100|none failed'

IPV6_SERVER='
echo|echoed
udp-echo 100|echoed'

CLIENTS='
echo ::1|echoed
udp-echo ::1 100|echoed
source 203.0.113.1|203.0.113.1'

# What is meant to differ. A row is ROUTES|TRIAL|RESULT THROUGH YARD|ITS ROW IN THE MANUAL, of which
# the first and third are patterns. A race may decide between two results, as in "this or that".
DIFFERENCES="
outbound-container|urgent-byte|reset or lost|Urgent data
*|urgent-byte|lost|Urgent data
outbound*|echo 2001:db8::10|connect: network unreachable|IPv6 addresses
outbound|ping site.test 3|Operation not permitted|Ping
outbound-container|ping site.test 3|no answer|Ping
host-port-ipv6|udp-echo 100|refused|UDP to a host port
outbound*|A records.test|A 29.*|A records
outbound*|A intranet.test|A 198.19.*|A records
outbound*|A alias.records.test|A 29.*|A records
outbound*|A six.test|A 29.*|A records
outbound*|AAAA records.test|no data|AAAA records
outbound*|A refused.slow.test|SERVFAIL|A name server that refuses
outbound*|MX refused.slow.test|SERVFAIL|A name server that refuses
published*|full-backlog 3|connected|A server that does not accept
published-container|closed-port|connected, then closed|A container that does not listen
published|source 203.0.113.1|::1|The address of the client
published-container|source 203.0.113.1|10.*|The address of the client
outbound-container|connect no-host.test|connect: refused|No route
outbound-container|connect no-network.test|connect: refused|No route
outbound-container|reset-with-data|*reset|Resets
*-container|client-resets|server: closed or server: reset|Resets
published-container|reset-before-data|connected, then closed|Resets
published-container|reset-with-data|data, then closed|Resets
published-container|reset-after-data|data, then closed|Resets
published-container|reset-amid-upload|broken pipe or reset|Resets
outbound-container|client-half-closes $IDLE|hung|A very late reply
published-container|udp-echo 0|no answer|Empty datagrams"

MANUAL=$ROOT/docs/network-differences.md
PROBE=$ROOT/build/net-probe
# The first port of each server. Those with a 6 listen only on ::1.
WORLD_PORT=7600 HOST_PORT=7610 HOST6_PORT=7620 BOX_PORT=7630 BOX6_PORT=7640 CONTAINER_PORT=7650

# These two run the trials on their input, along a route.
without_yard() {
    case $1 in
    outbound*) "$PROBE" try site.test "$WORLD_PORT" ;;
    *-ipv6) "$PROBE" try ::1 "$HOST6_PORT" ;;
    *) "$PROBE" try 127.0.0.1 "$HOST_PORT" ;;
    esac
}

through_yard() {
    case $1 in
    outbound) yard box -- /tmp/net-probe try site.test "$WORLD_PORT" ;;
    outbound-container) docker exec -i probe /net-probe try site.test "$WORLD_PORT" ;;
    host-port) yard box -- /tmp/net-probe try host.yard.internal "$HOST_PORT" ;;
    host-port-ipv6) yard box -- /tmp/net-probe try host.yard.internal "$HOST6_PORT" ;;
    published) "$PROBE" try 127.0.0.1 "$BOX_PORT" ;;
    published-ipv6) "$PROBE" try ::1 "$BOX6_PORT" ;;
    published-container) "$PROBE" try 127.0.0.1 "$CONTAINER_PORT" ;;
    esac
}

rows() { printf '%s\n' "$@" | grep .; }
trials() { rows "$@" | cut -d'|' -f1; }

# expected_through_yard ROUTE TRIAL RESULT_ON_THE_HOST
expected_through_yard() {
    local routes trial result
    while IFS='|' read -r routes trial result _; do
        # shellcheck disable=SC2053 # it is a pattern
        [[ $1 != $routes || $2 != "$trial" ]] || { echo "$result" && return; }
    done < <(rows "$DIFFERENCES")
    echo "$3"
}

result_of() { awk -F'|' -v trial="$1" '$1 == trial { print $2 }' "$2"; }

# wrong_rows ROUTE RESULTS TABLE…: reads the files RESULTS.host and RESULTS.yard.
wrong_rows() {
    local trial usual expected result
    while IFS='|' read -r trial usual; do
        result=$(result_of "$trial" "$2.host")
        [ "$result" = "$usual" ] || echo "$1, $trial: expected <$usual> without yard, got <$result>"
        expected=$(expected_through_yard "$1" "$trial" "$usual")
        result=$(result_of "$trial" "$2.yard")
        # shellcheck disable=SC2053 # it is a pattern
        [[ $result == ${expected% or *} || $result == "${expected#* or }" ]] || echo "$1, $trial: expected <$expected>, got <$result>"
    done < <(rows "${@:3}")
}

# run_trials ROUTE RESULTS TABLE…
run_trials() {
    trials "${@:3}" | without_yard "$1" >"$2.host" &
    trials "${@:3}" | through_yard "$1" >"$2.yard"
    wait $!
    : >"$2.done"
}

# compare ROUTE TABLE…
compare() {
    attach app
    run_trials "$1" "$WORK/results" "${@:2}"
    gives '' wrong_rows "$1" "$WORK/results" "${@:2}"
}

# Runs a command in the background until tear_down.
keep_running() {
    (trap - ERR && "$@") >>"$WORK/background.log" 2>&1 &
    echo $! >>"$WORK/background.pids"
}

start_container() {
    local library ports=$CONTAINER_PORT-$((CONTAINER_PORT + 4))
    install -D "$PROBE" "$WORK/image/net-probe"
    for library in $(ldd "$PROBE" | grep -o '/[^ ]*'); do install -D "$library" "$WORK/image$library"; done
    tar -C "$WORK/image" -c . | docker import - localhost/probe
    docker run -d --name probe -p "$ports:$ports" -p "$CONTAINER_PORT:$CONTAINER_PORT/udp" localhost/probe \
        /net-probe serve "$CONTAINER_PORT" ::
}

echoes() { gives $'echo|echoed\nudp-echo 1|echoed' sorted_results "$@" <<<$'echo\nudp-echo 1'; }
sorted_results() { "$@" | sort; }

waits_of() {
    rows "$IDLE_CONNECTIONS"
    [[ $1 != outbound* ]] || rows "$LONG_WAITS"
}
IDLE_ROUTES=(outbound outbound-container host-port published published-container)

set_up() {
    local route host_ports
    host_ports=$(seq -s, "$HOST_PORT" $((HOST_PORT + 4))),$HOST6_PORT
    project app "network: {mode: open, hostPorts: [$host_ports]}"
    up --trust
    box 'cat >/tmp/net-probe && chmod +x /tmp/net-probe' <"$PROBE"
    keep_running "$PROBE" serve "$HOST_PORT" ::
    keep_running "$PROBE" serve "$HOST6_PORT" ::1
    keep_running yard box -- /tmp/net-probe serve "$BOX_PORT" ::
    keep_running yard box -- /tmp/net-probe serve "$BOX6_PORT" ::1
    start_container
    for route in published published-ipv6 published-container; do
        eventually echoes without_yard "$route"
        eventually echoes through_yard "$route"
    done
    # The other tests run while these wait.
    for route in "${IDLE_ROUTES[@]}"; do
        keep_running run_trials "$route" "$WORK/idle-$route" "$(waits_of "$route")"
    done
}

tear_down() {
    local pid
    defer stop_yard
    [ -e "$WORK/background.pids" ] || return 0
    while read -r pid; do
        # shellcheck disable=SC2046
        is_gone "$pid" || kill $(process_tree "$pid") || true
    done <"$WORK/background.pids"
}

test_outbound_connections() { compare outbound "$CONNECTIONS" "$DESTINATIONS"; }
test_outbound_connections_of_a_container() { compare outbound-container "$CONNECTIONS" "$DESTINATIONS"; }
# A question joins an equal one that is still open, and fails when that does. So each has its own name.
test_names() { compare outbound "$NAMES" 'A mute.box.slow.test 3|no answer'; }
test_names_in_a_container() { compare outbound-container "$NAMES" 'A mute.container.slow.test 3|no answer'; }
test_host_ports() { compare host-port "$CONNECTIONS"; }
test_a_host_port_whose_server_has_only_ipv6() { compare host-port-ipv6 "$IPV6_SERVER"; }
test_published_ports() { compare published "$CONNECTIONS" "$CLIENTS"; }
test_published_ports_of_a_container() { compare published-container "$CONNECTIONS" "$CLIENTS"; }
test_a_published_port_whose_server_has_only_ipv6() { compare published-ipv6 "$IPV6_SERVER"; }

wrong_idle_rows() {
    local route
    for route in "${IDLE_ROUTES[@]}"; do
        PATIENCE=$((IDLE + 90)) eventually test -e "$WORK/idle-$route.done"
        wrong_rows "$route" "$WORK/idle-$route" "$(waits_of "$route")"
    done
}

test_connections_that_are_idle_for_long() { gives '' wrong_idle_rows; }

test_the_manual_lists_exactly_the_differences_that_are_expected_here() {
    is "$(sed -n 's/^| \*\*\([^*]*\)\*\* |.*/\1/p' "$MANUAL" | sort)" "$(rows "$DIFFERENCES" | cut -d'|' -f4 | sort -u)"
}
