# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the guest's shell
# A protection that yard.yaml asks for and that is not in force. tests/unit/gaps.c has every key.

BASE='ports: {bind: 0.0.0.0}'

set_up() {
    project app "$BASE"
    up --trust
}

# edit_for_test LINE: adds it to yard.yaml without trusting it, until the test ends.
edit_for_test() {
    attach app
    defer configure "$BASE"
    echo "$1" >>yard.yaml
}

# at_terminal ANSWERS SHELL_OPTIONS COMMAND: with -m, bash runs it as it does one that is typed.
at_terminal() { tr ' ' '\n' <<<"$1" | script -qec "bash $2 ${3@Q}\\;exit" /dev/null; }

test_a_readonly_folder_is_reported_until_a_restart_applies_it() {
    edit_for_test 'share: {readonly: [ci]}'
    mkdir -p ci
    local gap="share.readonly is not in force: the VM can write $PWD/ci"
    prints "$gap; \`yard trust\` and then \`yard restart\` apply it" yard status
    prints "$gap" box 'touch ci/untrusted'
    prints "$gap; \`yard restart\` applies it" yard trust
    prints "$gap; \`yard restart\` applies it" yard up
    exits 1 yard verify
    is "$(grep -v '^ok\|^isolation' <<<"$OUTPUT")" \
        "FAILED       the config's protections are in force: $gap; \`yard restart\` applies it"
    exits 125 yard box --strict touch ci/strict
    has "$OUTPUT" "$gap"
    YARD_STRICT=1 exits 2 yard up

    exits 1 at_terminal y -mc 'yard box touch ci/restarted'
    has "$OUTPUT" 'Restart the VM now?'
    has "$OUTPUT" 'Read-only file system'
    gives untrusted ls ci
    gives '[]' status .not_in_force
    yard box --strict true
}

test_a_person_is_asked_and_a_script_is_told() {
    edit_for_test 'network: {mode: none}'
    local gap='network.mode is not in force: the VM can reach the whole internet'
    exits 0 at_terminal n -c 'yard box curl -fsS site.test'
    has "$OUTPUT" "$gap"
    has "$OUTPUT" 'hello from the world'
    lacks "$OUTPUT" '[y/N]'
    exits 125 at_terminal 'n n' -mc 'yard run true'
    has "$OUTPUT" 'yard did not go on'
    exits 0 at_terminal 'n y' -mc 'yard box curl -fsS site.test'
    has "$OUTPUT" 'hello from the world'
    exits 125 yard run --strict true
    has "$OUTPUT" "$gap"
    fails_with 'yard refused site.test' at_terminal y -mc 'yard box curl -fsS site.test'
}

addresses_of() { yard status --json | jq -r ".ports[] | select(.guest_port == $1) | .host_addresses[0]"; }

test_a_server_that_moves_to_the_guests_loopback_leaves_the_bind_address() {
    attach app
    defer box 'kill $(pidof busybox)'
    box 'busybox httpd -p 7140'
    eventually gives 0.0.0.0 addresses_of 7140
    box 'kill $(pidof busybox); until busybox httpd -p 127.0.0.1:7140; do :; done'
    eventually gives 127.0.0.1 addresses_of 7140
    lacks "$(listeners 7140)" 0.0.0.0:7140
}

test_a_command_outlasts_a_suspended_daemon_and_the_user_is_told() {
    attach app
    local pid
    pid=$(daemon_pid)
    defer rm -f go
    background box 'echo ready; until [ -e go ]; do sleep 0.2; done; exit 7' >"$WORK/paused" 2>&1
    eventually grep ready "$WORK/paused"
    defer kill -CONT "$pid"
    kill -STOP "$pid"
    eventually grep 'is suspended' "$WORK/paused"
    kill -CONT "$pid"
    touch go
    ends_with 7 $!
}
