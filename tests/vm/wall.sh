# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the guest's shell
# The network policy, against the test hosts of tests/support/world.sh.

# shellcheck source=tests/support/network.sh
. "$ROOT/tests/support/network.sh"

ALLOWLIST='network: {mode: allowlist, allow: [site.test, "*.wild.test", intranet.test, "203.0.113.11/32:7000", "other.test:7000"]}'

set_up() {
    project app ''
    up
}

# echo_is_refused PROTOCOL/HOST/PORT: as `is_refused`, for a server that echoes and is not in the allow list.
echo_is_refused() {
    local host before
    host=$(cut -d/ -f2 <<<"$1")
    gives ping bash -c "$TALK" bash "$1"
    before=$(refusals "$host" 'allow list')
    is "$(talk "$1" || true)" ''
    eventually refusals_exceed "$before" "$host" 'allow list'
}

# ask_dns TYPE NAME [SERVER]
ask_dns() { yard box -- busybox nslookup -type="$1" "${@:2}"; }

host_server() {
    background busybox httpd -f -p 7070 -h "$FIXTURES/www"
    eventually listens 7070
}

test_public_reaches_the_world_by_name_address_and_ipv6() {
    with_config ''
    reaches site.test
    reaches 203.0.113.11
    reaches six.test
    get https://site.test/v2/
    gives ping talk udp/site.test/7000
    gives 'hello from the world' docker run --rm localhost/busybox wget -qO- site.test
}

test_public_refuses_private_loopback_and_host_addresses() {
    with_config ''
    host_server
    for target in 10.99.0.10 intranet.test; do is_refused private "$target"; done
    is_refused loopback host.yard.internal:7070
    for target in loop.test mapped.test; do exits 7 get "$target:7070"; done
    for target in self.test 203.0.113.1; do is_refused 'own address' "$target:7070"; done
    prints 'yard allow 10.99.0.10:80' yard net
}

refused_ports() { yard net --json | jq '[.destinations[] | select(.host == "10.99.0.10" and .port > 9000 and (.allowed | not))] | length'; }

test_each_refusal_of_a_burst_is_logged() {
    with_config ''
    box 'exec bash -c "for port in {9001..9020}; do echo >/dev/udp/10.99.0.10/\$port; done 2>/dev/null; true"'
    eventually gives 20 refused_ports
}

test_host_ports_open_just_those_and_never_another_vm() {
    with_config 'network: {mode: none, hostPorts: [7070, 7071]}'
    host_server
    background busybox httpd -f -p 7072 -h "$FIXTURES/www"
    eventually listens 7072
    reaches host.yard.internal:7070
    is_refused loopback host.yard.internal:7072
    is_refused none site.test
    is_refused none 203.0.113.10
    own_project other
    echo other >index.html
    background box 'exec busybox httpd -f -p 7071'
    eventually gives other fetch localhost:7071
    attach app
    is_refused 'forwards to a VM' host.yard.internal:7071
}

test_open_adds_private_ranges_but_not_the_host() {
    with_config 'network: {mode: open}'
    host_server
    reaches intranet.test
    reaches 10.99.0.10
    is_refused 'own address' 10.99.0.1:7070
    exits 7 get loop.test:7070
}

test_an_allowlist_goes_by_name_and_port() {
    with_config "$ALLOWLIST"
    reaches site.test
    reaches a.wild.test
    reaches intranet.test
    is_refused private inner.wild.test
    is_refused 'allow list' 203.0.113.10
    gives ping talk tcp/203.0.113.11/7000
    gives ping talk udp/other.test/7000
    for target in tcp/site.test/22 udp/site.test/7000 tcp/203.0.113.11/22; do
        echo_is_refused "$target"
    done
}

test_a_refused_name_sends_no_query_and_the_box_says_how_to_allow_it() {
    with_config "$ALLOWLIST"
    # The resolver's log outlives this test.
    local word=smuggled$BASHPID
    exits 7 get "$word.elsewhere.test"
    has "$OUTPUT" "yard allow $word.elsewhere.test"
    fails_with NXDOMAIN ask_dns TXT "$word.site.test"
    prints some-text ask_dns TXT site.test
    prints 27017 ask_dns SRV _mongodb._tcp.site.test
    reaches "$word.wild.test"
    eventually grep "$word.wild.test" "$WORLD/queries"
    file_lacks "$WORLD/queries" "$word.elsewhere.test"
    file_lacks "$WORLD/queries" "$word.site.test"
}

test_the_resolver_itself_can_be_asked_only_if_it_is_listed() {
    with_config "$ALLOWLIST"
    local word=direct$BASHPID before
    before=$(refusals 203.0.113.10 'allow list')
    ask_dns A "$word-refused.wild.test" 203.0.113.10 || true
    defer forget_grants 203.0.113.10:53
    eventually refusals_exceed "$before" 203.0.113.10 'allow list'
    yard allow 203.0.113.10:53
    ask_dns A "$word-granted.wild.test" 203.0.113.10
    eventually grep "$word-granted" "$WORLD/queries"
    file_lacks "$WORLD/queries" "$word-refused"
}

test_another_site_on_a_permitted_address_is_refused() {
    with_config "$ALLOWLIST"
    get https://site.test/v2/
    is_refused 'allow list' https://registry.test/v2/ --connect-to ::site.test:
    is_refused 'allow list' registry.test --connect-to ::site.test:
    is_refused 'allow list' 203.0.113.10 -H 'Host: site.test'
    gives '[80,443]' refused_web_ports registry.test
}

refused_web_ports() {
    yard net --json | jq -c --arg host "$1" '[.destinations[] | select(.host == $host and .transport == "tcp" and (.allowed | not)) | .port] | unique'
}

test_a_host_network_container_under_another_uid_is_covered() {
    with_config "$ALLOWLIST"
    exits 1 docker run --rm --network host --user 70 localhost/busybox sh -c 'wget -qO- site.test; wget -qO- 203.0.113.10'
    has "$OUTPUT" 'hello from the world'
    has "$OUTPUT" '(203.0.113.10): Connection refused'
}

test_guest_root_gains_nothing_by_replacing_the_firewall() {
    with_config "$ALLOWLIST"
    defer root_box 'nft delete table ip mine'
    root_box 'nft flush ruleset; nft -f - <<END
table ip mine { chain out { type nat hook output priority -100; oifname "yard0" meta l4proto tcp redirect to :65053; }; }
END'
    reaches site.test
    for target in 203.0.113.10 203.0.113.11 10.99.0.10; do
        fetch "$target"
        fails_with "yard refused $target" root_box 'curl -fsS --max-time 30 "$1"' "$target"
    done
    is "$(root_box 'ls /sys/class/net' | xargs)" 'lo yard0'
    exits 1 yard verify
    has "$OUTPUT" "FAILED       the guest's firewall"
    up
    is "$(root_box 'nft list tables' | sort | xargs)" 'table inet yard table ip mine'
}

test_grants_act_at_once_and_a_denial_cuts_connections() {
    with_config "$ALLOWLIST"
    defer forget_grants elsewhere.test elsewhere.test:7000 203.0.113.11
    yard allow elsewhere.test:7000 203.0.113.11
    reaches 203.0.113.11
    background box 'exec bash -c "exec 3<>/dev/tcp/elsewhere.test/7000; echo open >&3; cat <&3; echo cut"' >"$WORK/held"
    eventually grep -x open "$WORK/held"
    file_lacks "$WORK/held" cut
    yard deny elsewhere.test 203.0.113.11
    eventually grep -x cut "$WORK/held"
    is_refused deny 203.0.113.11
    has "$(cat "$YARD_HOME/audit.log")" '"event":"deny"'
}

test_a_grant_runs_out() {
    with_config "$ALLOWLIST"
    yard allow registry.test --for 8s
    reaches registry.test
    eventually gives '[]' grants
    eventually is_refused 'allow list' registry.test
}

test_net_follows() {
    with_config "$ALLOWLIST"
    exits 7 get earlier.test
    background yard net -f --json >"$WORK/followed"
    eventually grep '"command":"yard allow earlier.test"' "$WORK/followed"
    exits 7 get later.test
    eventually grep '"command":"yard allow later.test"' "$WORK/followed"
}

test_behind_a_proxy_the_policy_still_applies() {
    with_config 'network: {mode: allowlist, allow: [site.test, other.test]}'
    background tail -n +"$(($(wc -l <"$WORLD/log") + 1))" -f "$WORLD/log" >"$WORK/proxied"
    defer env -u HTTPS_PROXY -u http_proxy -u NO_PROXY yard up
    export HTTPS_PROXY=http://worker:secret@proxy.test:3128 NO_PROXY=other.test
    export http_proxy=$HTTPS_PROXY
    up
    reaches site.test
    get https://other.test/v2/
    is_refused 'allow list' https://registry.test/v2/
    get https://site.test/v2/
    eventually grep 'CONNECT site.test:443' "$WORK/proxied"
    grep 'GET http://site.test/' "$WORK/proxied"
    exits 1 grep -E 'CONNECT (other|registry)' "$WORK/proxied"
}

test_qemu_and_the_file_server_are_confined() {
    attach app
    local part pid
    for part in hypervisor file_server; do
        has "$(status ".confinement.$part | join(\" \")")" 'seccomp no-network own-files'
        pid=$(part_pid "$part")
        is "$(grep -c : "/proc/$pid/net/dev")" 1
        ls "/proc/$pid/root/" "$YARD_HOME/audit.log"
        fails_with 'No such file' ls "/proc/$pid/root$YARD_HOME/audit.log"
    done
    [ -e "/proc/$(part_pid hypervisor)/root/usr" ]
    is "$(status .isolation.tier)" "$([ "$(status .accel)" = kvm ] && echo vm || echo emulated)"
}

test_verify_passes_and_warns_of_secrets() {
    with_config ''
    defer rm .env
    touch .env
    local before
    before=$(yard net --json | pick .destinations)
    exits 0 yard verify
    is "$(yard net --json | pick .destinations)" "$before"
    has "$OUTPUT" '.env looks like a secret'
    is "$(grep -c '^ok' <<<"$OUTPUT")" 10
}

test_verify_fails_for_each_broken_protection() {
    install -D /dev/null "$HOME/.ssh/id_ed25519"
    own_project broken "mounts: [{location: ~/.ssh}]"
    up --trust
    # Every port that verify's listener could get.
    configure "network: {hostPorts: [$(seq -s , 40000 48999)]}"
    root_box 'nft flush chain inet yard refuse
        mount -t tmpfs none .git/hooks
        chown 0 /run/user/1000/podman/podman.sock
        mkdir /tmp/more /tmp/more/0 /tmp/more/1 /tmp/more/2; mount --bind /tmp/more /run/yard/shares
        echo "$1" >/tmp/id; sed -i "s|/proc/sys/kernel/random/boot_id|/tmp/id|" /usr/lib/yard/probe' "$(cat /proc/sys/kernel/random/boot_id)"
    exits 1 yard verify --json
    is "$(jq -c '[.checks[] | select(.passed) | .name]' <<<"$OUTPUT")" "[\"read-only to guest root: $HOME/.ssh\"]"
    is "$(grep -c 'the guest reached it' <<<"$OUTPUT")" 3
}
