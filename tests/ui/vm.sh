# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the guest's shell
# The page in Chromium, on real VMs. Each test goes on in vm.js.

# shellcheck source=tests/ui/support/serving.sh
. "$ROOT/tests/ui/support/serving.sh"
# shellcheck source=tests/support/api.sh
. "$ROOT/tests/support/api.sh"

config() { echo "{secrets: [KEY], share: {hide: [.env]}, network: {mode: allowlist, allow: [site.test, 'api.wild.test:6443'], $1}, ${2:-}}"; }

KEY_VALUE=$(new_key sk-proj-)
export KEY_VALUE

set_up() {
    api_start
    yard secret set KEY --host api.wild.test:6443 --env KEY_VALUE
    project app "$(config 'unlisted: refuse')"
    yard trust
}

tear_down() {
    api_stop
    stop_yard
}

test_a_vm_is_started_watched_put_to_sleep_and_stopped() {
    project app
    yard down
    # The page must then have the secret read, as `yard up` would.
    yard daemon stop
    env -u KEY_VALUE yard ls
    in_browser vm
}

test_containers_ports_and_logs_are_live() {
    running app
    defer docker rm -f web long
    in_browser vm
    # What followed the containers for the page has left with it.
    eventually gives '' root_box 'cat /proc/[0-9]*/comm 2>/dev/null | grep -x tail || true'
}

test_traffic_is_seen_allowed_denied_and_approved() {
    running app
    defer configure "$(<yard.yaml)"
    ASKING=$(config 'unlisted: ask') in_browser vm
}

test_a_run_has_its_output_traffic_changes_and_signature() {
    running app
    in_browser vm
}

test_a_snapshot_is_saved_restored_and_deleted() {
    running app
    in_browser vm
}

test_no_guest_reaches_the_page_even_with_its_port_granted() {
    running app
    serve_page --no-open
    background busybox httpd -f -p 127.0.0.1:8099 -h "$FIXTURES/www"
    configure_for_test "$(config "hostPorts: [8099, $PORT]")"
    local ask='curl -sS "http://host.yard.internal:$1/"'
    eventually gives 'hello from the world' box "$ask" 8099
    fails_with 'curl: (7)' box "$ask" "$PORT"
    prints "yard's own page" yard net
    kill_daemon
    eventually gives 'hello from the world' box "$ask" 8099
    fails_with 'curl: (7)' box "$ask" "$PORT"
}

test_an_open_page_neither_keeps_a_vm_awake_nor_wakes_it() {
    running app
    docker run --name ended localhost/busybox echo finished
    defer docker rm ended
    defer configure "$(<yard.yaml)"
    DROWSY=$(config 'unlisted: refuse' 'idle: 5s') in_browser vm
}
