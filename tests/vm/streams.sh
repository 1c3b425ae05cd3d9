# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the guest's shell
# The socket and the ports.

CONFIG='ports: {remap: {7001: 7101}, ignore: [7002]}'

set_up() {
    project app "$CONFIG"
    up --trust
    docker create --name c --init -p 7000:7000 -p 7001:7001 -p 7002:7002 -p 7010-7011:7010-7011 localhost/busybox \
        sh -c 'echo began; for port in 7000 7001 7002 7011; do nc -ll -p $port -e sh -c "wc -c" & done; wait'
}

counted() { head -c "$2" /dev/zero | socat -t 60 - "TCP:$1"; }

# The container c answers on each of its ports with the number of bytes that it was sent.
with_counter() {
    attach app
    [ -z "$(listeners 7000)" ] || return 0
    up
    docker start c
    eventually gives 1 counted 127.0.0.1:7011 1
}

# ports_of PID SS_OPTION…
ports_of() { ss -Hlnp "${@:2}" | awk -v pid="pid=$1," 'index($0, pid) { sub(/.*:/, "", $(NF - 2)); print $(NF - 2) }' | sort -u | xargs; }

test_piped_input_ends_and_a_late_reply_arrives() {
    with_counter
    is "$(echo hi | docker exec -i c sh -c 'cat >/tmp/in; sleep 2; cat /tmp/in')" hi
}

test_bytes_pass_exactly() {
    with_counter
    head -c 5M /dev/urandom >"$WORK/random"
    is "$(podman --remote exec -i c cat <"$WORK/random" | cksum)" "$(cksum <"$WORK/random")"
}

test_logs_and_events_stream() {
    with_counter
    background docker logs -f c >"$WORK/logs"
    background docker events --since 0 >"$WORK/events"
    eventually grep began "$WORK/logs"
    docker volume create marker
    eventually grep marker "$WORK/events"
}

resident() { awk '/^VmRSS/ { print $2 }' "/proc/$(daemon_pid)/status"; }
has_stalled() { is "$(docker exec c sh -c 'cat /proc/$(pidof yes)/io; sleep 1; cat /proc/$(pidof yes)/io' | grep wchar | uniq -d | wc -l)" 1; }

test_a_stalled_stream_stalls_no_other_and_costs_no_memory() {
    with_counter
    local before
    before=$(resident)
    mkfifo "$WORK/unread"
    exec 5<>"$WORK/unread"
    background docker exec c yes >&5
    eventually has_stalled
    is "$(engine /_ping)" OK
    [ "$(resident)" -lt $((before + 8192)) ]
    docker exec c killall yes
}

test_the_engine_is_on_no_tcp_port() {
    with_counter
    is "$(stat -c %a "${DOCKER_HOST#unix://}")" 600
    eventually gives '7000 7010 7011 7101' ports_of "$(daemon_pid)" --tcp
}

test_ports_answer_on_both_loopbacks_and_half_close() {
    with_counter
    is "$(counted 127.0.0.1:7000 3000000)" 3000000
    is "$(counted '[::1]:7011' 5)" 5
    fails_with 'Connection refused' counted 203.0.113.1:7000 1
}

listed_ports() { yard ports --json | jq -r 'map("\(.guest_port):\(.host_port)") | join(" ")'; }

test_ports_are_remapped_ignored_and_listed() {
    with_counter
    is "$(counted 127.0.0.1:7101 7)" 7
    eventually gives '7000:7000 7001:7101 7010:7010 7011:7011' listed_ports
}

test_the_host_listens_before_start_returns_and_random_ports_are_real() {
    with_counter
    local port
    docker create --name random --init -p 80 --expose 81 -P localhost/busybox nc -ll -p 80 -e echo random
    engine /containers/random/start -X POST
    port=$(engine /containers/random/json | jq -r '.NetworkSettings.Ports["80/tcp"][0].HostPort')
    listens "$port"
    listens "$(engine /containers/random/json | jq -r '.NetworkSettings.Ports["81/tcp"][0].HostPort')"
    eventually gives random socat -u "TCP:127.0.0.1:$port" -
    docker rm -f random
    eventually is_closed "$port"
}

test_a_clash_fails_the_start_and_names_the_holder() {
    with_counter
    background socat TCP-LISTEN:7020,bind=127.0.0.1 PIPE
    eventually listens 7020
    fails_with "port 7020/tcp is already in use by socat (pid $!)" podman --remote run -d -p 7020:80 localhost/busybox sleep 100
    fails_with "this project's container c" docker run -d -p 7000:80 localhost/busybox sleep 100
}

test_a_forbidden_low_port_moves_and_says_so() {
    with_counter
    defer docker rm -f low
    exits 0 docker run -d --name low --init -p 80:80 localhost/busybox nc -ll -p 80 -e echo low
    has "$OUTPUT" localhost:18080
    eventually gives low socat -u TCP:127.0.0.1:18080 -
    has "$(yard ports)" 'may not open port 80'
    is "$(docker port low 80)" 0.0.0.0:18080
    has "$(docker ps)" '0.0.0.0:18080->80/tcp'
    is "$(podman --remote port c 7001)" 0.0.0.0:7101
    is "$(box 'docker port low 80')" 0.0.0.0:80
}

test_pods_and_udp_are_forwarded() {
    with_counter
    podman --remote pod create --name pod -p 7030:53/udp -p 7031:80
    defer podman --remote pod rm -f -t 0 pod
    podman --remote run -d --pod pod --init localhost/busybox nc -ll -p 80 -e echo pod
    listens 7031
    eventually gives pod socat -u TCP:127.0.0.1:7031 -
    [ -n "$(ss -Hlun 'sport = :7030')" ]
}

datagram() { echo "$2" | socat -t 1 - "UDP:$1"; }

test_servers_started_in_the_box_are_forwarded() {
    with_counter
    echo dev >index.html
    background box 'exec busybox httpd -f -p 127.0.0.1:7040'
    background yard box -- perl -MIO::Socket -e '$s = IO::Socket::INET->new(LocalPort => 7041, Proto => "udp"); $s->send(uc $m) while $s->recv($m, 999)'
    defer docker rm -f inside
    box 'podman run -d --name inside --init -p 7042:80 localhost/busybox nc -ll -p 80 -e echo inside'
    eventually gives dev fetch localhost:7040
    eventually gives FOUR datagram 127.0.0.1:7041 four
    eventually gives SIX datagram '[::1]:7041' six
    eventually gives inside socat -u TCP:127.0.0.1:7042 -
}

test_another_address_needs_the_trusted_config() {
    with_counter
    configure "${CONFIG/ignore:/bind: 0.0.0.0, ignore:}"
    eventually gives 9 counted 203.0.113.1:7000 9
    configure "$CONFIG"
    fails_with 'Connection refused' counted 203.0.113.1:7000 1
}

at_most_descriptors() { [ "$(descriptors "$1")" -le "$2" ]; }

test_many_connections_leave_descriptors_at_baseline() {
    with_counter
    local pid before socket=${DOCKER_HOST#unix://}
    pid=$(daemon_pid)
    before=$(descriptors "$pid")
    is "$(node "$ROOT/tests/vm/connections.js" "$socket" 500 500)" 500
    is "$(node "$ROOT/tests/vm/connections.js" "$socket" 1000 4)" 1000
    eventually at_most_descriptors "$pid" "$before"
    yard down
    gives '' ports_of "$pid" --tcp --udp
    eventually at_most_descriptors "$pid" 16
}
