# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the guest's shell
# Living behind the wall: connections that fail or linger, the guest's names, and proxies.

# shellcheck source=tests/support/network.sh
. "$ROOT/tests/support/network.sh"

PLAIN='network: {hostPorts: [7070, 7071]}'

set_up() {
    project app "$PLAIN"
    up --trust
}

connect() { yard box -- bash -c ': <"/dev/tcp/$1"' bash "$1"; }
address_of() { box 'getent ahostsv4 "$1"' "$1" | awk 'NR == 1 { print $1 }'; }

# The kernel takes connections for a server that is stopped, and never closes them.
silent_server() {
    background socat "TCP-LISTEN:$1,reuseaddr,backlog=1024" PIPE
    local server=$!
    eventually listens "$1"
    kill -STOP "$server"
}

# Only the size of that folder is readable, since yard-egress is confined.
egress_holds_fewer_than() { [ "$(stat -c %s "/proc/$(status .egress.pid)/fd")" -lt "$1" ]; }

test_a_connect_fails_itself_for_every_kind_of_destination() {
    with_config "$PLAIN"
    defer docker rm -f idle
    docker network create "net$BASHPID"
    docker run -d --init --name idle --network "net$BASHPID" localhost/busybox sleep 600
    for target in site.test/9 203.0.113.10/9 six.test/9 host.yard.internal/7070 host.yard.internal/9 \
        intranet.test/80 idle.services.yard.internal/9; do
        fails_with 'Connection refused' connect "$target"
    done
    # The test's host has no route to the first, and nobody has been given the second.
    fails_with 'Network is unreachable' connect 198.51.100.1/80
    fails_with 'No route to host' connect 198.18.1.1/80
    fails_with 'Connection refused' docker exec idle wget -qO- site.test:9
}

test_closed_connections_are_let_go_and_a_half_closed_one_gets_its_late_reply() {
    with_config "$PLAIN"
    silent_server 7070
    background socat -t 600 TCP-LISTEN:7071,reuseaddr \
        SYSTEM:"cat >$WORK/asked; until test -e $WORK/reply; do sleep 0.2; done; echo late"
    eventually listens 7071
    background box 'echo question | busybox nc host.yard.internal 7071' >"$WORK/answer"
    eventually grep -x question "$WORK/asked"

    box 'exec bash -ec "for i in {1..520}; do : </dev/tcp/host.yard.internal/7070; done"'
    reaches site.test
    eventually egress_holds_fewer_than 50
    touch "$WORK/reply"
    eventually grep -x late "$WORK/answer"
}

test_at_the_limit_a_connection_waits_for_an_abandoned_one_and_status_says_so() {
    with_config "$PLAIN"
    silent_server 7070
    local pid
    pid=$(status .egress.pid)
    defer eventually reaches site.test
    defer kill "$pid"
    prlimit --pid "$pid" --nofile=64
    box 'exec bash -ec "for i in {1..40}; do : </dev/tcp/host.yard.internal/7070; done"'
    gives 'hello from the world' box 'curl -fsS --max-time 150 site.test'
    prints 'limit of open connections' yard status
    prints 'limit of open connections' yard net
}

test_names_for_loopback_lead_to_the_vms_own() {
    with_config "$PLAIN"
    background busybox httpd -f -p 7072 -h "$FIXTURES/www"
    eventually listens 7072
    background box 'mkdir -p /tmp/own; echo own >/tmp/own/index.html; exec busybox httpd -f -p 127.0.0.1:7072 -h /tmp/own'
    for name in app.localhost loop.test mapped.test; do
        eventually prints own yard box -- bash -c 'exec 3<>"/dev/tcp/$1/7072"; printf "GET / HTTP/1.0\r\n\r\n" >&3; cat <&3' bash "$name"
        # This client tries one address only.
        gives own yard box -- busybox wget -qO- "http://$name:7072/"
    done
}

test_only_a_public_name_looks_public() {
    with_config "$PLAIN"
    has "address $(address_of site.test)" 'address 29.'
    has "address $(address_of intranet.test)" 'address 198.19.'
    prints site.test box 'getent hosts "$1"' "$(address_of site.test)"
}

test_a_denied_name_is_not_reached_by_its_address() {
    with_config "$PLAIN"
    defer forget_grants registry.test
    yard deny registry.test
    is_refused deny https://registry.test/v2/ --resolve registry.test:443:203.0.113.10
    is_refused deny registry.test --resolve registry.test:80:203.0.113.10
    reaches 203.0.113.10
    get https://site.test/v2/
}

test_an_allowlist_wants_the_site_to_be_named() {
    with_config 'network: {mode: allowlist, allow: [site.test, 203.0.113.11]}'
    is_refused 'which site' site.test --http1.0 -H Host:
    reaches 203.0.113.11 --http1.0 -H Host:
    fails_with 'curl: (35)' get -k "https://$(address_of site.test)/v2/" --connect-to ::site.test:
}

# behind PROXY: the VM has that proxy for both schemes until the test ends.
behind() {
    with_config "$PLAIN"
    background tail -n +"$(($(wc -l <"$WORLD/log") + 1))" -f "$WORLD/log" >"$WORK/proxied"
    defer env -u HTTPS_PROXY -u http_proxy yard up
    export HTTPS_PROXY=$1 http_proxy=$1
    up
}

test_other_ports_go_past_the_proxy_unless_there_is_no_way() {
    behind http://worker:secret@proxy.test:3128
    gives ping talk tcp/site.test/7000
    fails_with 'Connection refused' connect only-the-proxy-knows.test/7000
    eventually refusals_exceed 0 only-the-proxy-knows.test 'proxy refused'
    eventually grep 'CONNECT only-the-proxy-knows.test:7000' "$WORK/proxied"
    file_lacks "$WORK/proxied" 'CONNECT site.test:7000'
}

test_a_websocket_on_port_80_gets_a_tunnel() {
    behind http://worker:secret@proxy.test:3128
    reaches site.test -H 'Connection: Upgrade' -H 'Upgrade: websocket'
    eventually grep 'CONNECT site.test:80' "$WORK/proxied"
}

test_a_proxy_that_wants_a_login_or_is_away_is_named() {
    behind http://proxy.test:3128
    exits 7 get https://site.test/v2/
    eventually refusals_exceed 0 site.test login
    HTTPS_PROXY=http://proxy.test:9
    exits 7 get https://site.test/v2/
    eventually refusals_exceed 0 site.test 'proxy cannot be reached'
}
