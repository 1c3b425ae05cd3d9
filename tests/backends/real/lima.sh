# shellcheck shell=bash
# A real Lima VM. tests/run adds this file when limactl is on the PATH.
export YARD_BACKEND=lima LIMA_HOME=$WORK/l PATH=$WORK/bin:$PATH
LISTED='{disk: 4GiB, lima: {template: lima.yaml}, network: {mode: allowlist, allow: [site.test], hostPorts: [9001]}}'

set_up() {
    mkdir bin
    if [ "$(YARD_BACKEND=libvirt yard doctor --json | jq -r '.findings[] | select(.name == "KVM").level')" != ok ]; then
        printf '#!/bin/sh\nexec %s %s %s "$@"\n' "$ROOT/tests/support/without-kvm" "$WORK" "$(command -v limactl)" >bin/limactl
        chmod +x bin/limactl
    fi
    project app "$LISTED"
    jq -n --arg image "$FIXTURES/peer" -f "$ROOT/tests/support/peer-template.jq" | jq '.mounts = [{location: "~"}]' >lima.yaml
    install -D "$(command -v busybox)" root/bin/busybox
}

# with_mode MODE CONFIG: the VM runs with that config, and has an image of busybox.
with_mode() {
    project app "$2"
    up --trust
    [ "$(status .network_mode)" = "$1" ] || yard restart
    [ -n "$(docker images -q localhost/busybox)" ] || tar -C root -c . | docker import - localhost/busybox
}

# The host serves a page on the ports 9001 and 9002.
serve_on_host() {
    local port
    echo 'hello from the host' >"$WORK/index.html"
    for port in 9001 9002; do
        background busybox httpd -f -p "$port" -h "$WORK"
        eventually listens "$port"
    done
}

is_refused() {
    fetch "http://${1/host.yard.internal/localhost}"
    exits 7 box "curl -sS --max-time 20 http://$1"
}

reach() { docker run --rm localhost/busybox busybox wget -qO- "$1"; }

test_a_container_reaches_what_is_listed_and_is_refused_the_rest() {
    with_mode allowlist "$LISTED"
    serve_on_host
    is "$(reach http://site.test)" 'hello from the world'
    is "$(reach http://host.yard.internal:9001)" 'hello from the host'
    for target in 203.0.113.11 10.99.0.10 host.yard.internal:9002; do
        fails_with wget: reach "http://$target"
        is_refused "$target"
    done
    exits 2 box 'getent hosts unlisted.wild.test'
    file_lacks "$WORLD/queries" unlisted.wild.test
}

test_the_user_cannot_lift_the_firewall_or_see_the_home_folder() {
    with_mode allowlist "$LISTED"
    fails_with sudo: box 'sudo -n nft flush ruleset'
    touch "$HOME/private"
    fails_with 'No such file' box "ls $HOME/private"
}

test_a_published_port_is_on_localhost() {
    with_mode allowlist "$LISTED"
    docker run -d -p 8099:80 -v "$PWD:/w" localhost/busybox busybox httpd -f -h /w
    eventually prints allowlist fetch localhost:8099/yard.yaml
}

test_a_restart_brings_the_public_mode() {
    with_mode allowlist "$LISTED"
    with_mode public '{disk: 4GiB, lima: {template: lima.yaml}}'
    serve_on_host
    is "$(reach http://elsewhere.test)" 'hello from the world'
    for target in intranet.test 203.0.113.1:9001 host.yard.internal:9001; do
        is_refused "$target"
    done
}

include conformance
instances() { limactl list --quiet 2>/dev/null; }
