# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the guest's shell
# The process that carries a VM's traffic, and the one policy that all VMs of a project obey.
# Sanitizer: address

# shellcheck source=tests/support/network.sh
. "$ROOT/tests/support/network.sh"

# A test takes yard-egress away, so this file has programs of its own.
OWN=$WORK/own/bin
PATH=$OWN:$PATH

set_up() {
    install -D -t "$OWN" "$PROGRAMS"/yard{,d,-agent,-builder,-egress,-jail,-keeper,-share,-tar}
    ln -s "$ROOT/templates" "$WORK/own/templates"
    project app 'network: {mode: allowlist, allow: [site.test, "other.test:7000"]}'
    up --trust
}

thread_count() { find "/proc/$1/task" -mindepth 1 -maxdepth 1 | wc -l; }

test_the_process_is_confined_and_status_says_how() {
    attach app
    local pid
    pid=$(status .egress.pid)
    is "$(ps -o ppid= -p "$pid" | xargs)" "$(daemon_pid)"
    grep -x 'Seccomp:.2' "/proc/$pid/status"
    grep -x 'NoNewPrivs:.1' "/proc/$pid/status"
    fails_with 'Permission denied' cat "/proc/$pid/environ"
    has "$(status '.egress.confinement | join(" ")')" 'seccomp no-new-privileges no-files'
}

test_connections_start_no_threads() {
    attach app
    local pid before
    pid=$(status .egress.pid)
    before=$(thread_count "$pid")
    background box 'exec bash -c "for i in {1..100}; do exec {fd}<>/dev/tcp/other.test/7000; echo x >&\$fd; read -u \$fd; done; echo open; read -u \$fd"' >"$WORK/held"
    eventually grep -x open "$WORK/held"
    is "$(thread_count "$pid")" "$before"
    [ "$(thread_count "$(daemon_pid)")" -lt 20 ]
}

test_without_the_process_there_is_no_network_and_status_says_so() {
    attach app
    reaches site.test
    background yard events --json --topic egress >"$WORK/events"
    local hypervisor
    hypervisor=$(part_pid hypervisor)
    defer chmod +x "$OWN/yard-egress"
    chmod -x "$OWN/yard-egress"
    kill -9 "$(status .egress.pid)"
    eventually gives down status .egress.state
    prints 'the VM has no network until yardd has started its egress process again' yard status
    fails_with 'curl: (' get site.test
    eventually grep '"state":"down"' "$WORK/events"

    # A change that is made meanwhile holds from the new process's first byte.
    yard deny other.test
    defer yard allow other.test:7000
    chmod +x "$OWN/yard-egress"
    eventually gives up status .egress.state
    reaches site.test
    fails_with 'yard refused other.test' get other.test:7000
    is "$(part_pid hypervisor)" "$hypervisor"
}

test_a_stuck_process_is_replaced_before_deny_returns() {
    attach app
    local pid
    pid=$(status .egress.pid)
    kill -STOP "$pid"
    yard deny elsewhere.test
    eventually is_gone "$pid"
    eventually reaches site.test
}

test_deny_cuts_a_connection_of_a_running_run() {
    own_project runner 'network: {mode: allowlist, allow: ["other.test:7000"]}'
    yard trust
    background yard run -- bash -c 'exec 3<>/dev/tcp/other.test/7000; echo open >&3; cat <&3; echo cut' >"$WORK/run"
    local run=$!
    eventually grep -x open "$WORK/run"
    file_lacks "$WORK/run" cut
    yard deny other.test
    ends_with 0 "$run"
    grep -x cut "$WORK/run"
}

test_deny_cuts_a_connection_of_a_layer_build() {
    own_project layered 'network: {mode: allowlist, allow: ["other.test:7000"]}
provision:
- mode: image
  script: bash -c "exec 3<>/dev/tcp/other.test/7000; echo opened >&3; cat <&3; echo was cut; false"'
    yard trust
    background yard up 2>"$WORK/build"
    local build=$!
    PATIENCE=300 eventually grep 'opened$' "$WORK/build"
    yard deny other.test
    ends_with 1 "$build"
    grep 'was cut$' "$WORK/build"
}
