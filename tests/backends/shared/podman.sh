# shellcheck shell=bash disable=SC2034
export YARD_BACKEND=podman
TOOL=podman CREATE=init

test_it_shares_the_project_only_and_says_what_it_lacks() {
    project first
    exits 0 yard up
    has "$OUTPUT" 'has no firewall'
    has "$(yard status)" 'has no firewall'
    is "$(config_of '[.Volumes, .Resources]')" "[[\"$PWD:$PWD\"],{\"CPUs\":$YARD_CPUS,\"Memory\":1024,\"DiskSize\":100}]"
    [ ! -e "$HOME/.config/containers" ]
    yard box --root true
    YARD_MEMORY=768MiB yard restart
    is "$(config_of .Resources.Memory)" 768
    project walled 'network: {mode: public}'
    exits 2 yard up
    has "$OUTPUT" 'which has no firewall'
    project 'a:b'
    exits 2 yard up
    has "$OUTPUT" "cannot share $PWD"
}

test_the_guard_names_the_other_project_and_stops_nothing() {
    running first
    project second
    exits 1 yard up
    has "$OUTPUT" "is running for $WORK/first"
    has "$OUTPUT" "yard -C $WORK/first down"
    has "$OUTPUT" 'backend: libvirt'
    is "$(instances | wc -l)" 1
    attach first
    state_is running
}

test_the_guard_sees_a_foreign_machine_that_is_starting() {
    project second
    podman machine init --cpus=1 --memory=1 --disk-size=1 mine
    sed -i '1s/{/{"Starting": true,/' "$STANDIN/vms/mine/config"
    defer podman machine rm mine
    exits 1 yard up
    has "$OUTPUT" 'podman machine stop mine'
}

test_podmans_own_refusal_gets_the_same_guidance() {
    project second
    touch "$STANDIN/hidden-machine"
    defer rm "$STANDIN/hidden-machine"
    exits 1 yard up
    has "$OUTPUT" 'runs one VM at a time'
    has "$OUTPUT" 'hidden'
    has "$OUTPUT" 'another backend'
}

test_a_socket_that_another_machine_took_over_is_not_used() {
    project first
    up
    local name
    name=yard-$(status .project.id)
    podman machine stop "$name"
    background socat "UNIX-LISTEN:$STANDIN/vms/$name/sock/podman.sock,fork,unlink-early" "EXEC:$ROOT/tests/standins/guest/engine"
    eventually curl -fs --unix-socket "$STANDIN/vms/$name/sock/podman.sock" http://d/_ping
    does_not_ping
    state_is unresponsive
    yard down
}

# podman 5 leaves a machine so after a cancelled start.
test_a_stopped_vm_of_yards_that_says_starting_holds_up_no_other() {
    running first
    yard down
    sed -i '1s/{/{"Starting": true,/' "$STANDIN/vms/yard-$(status .project.id)/config"
    running second
    pings
}

test_of_several_ups_at_once_one_passes() {
    local name
    for name in a b c d; do
        project "race-$name"
        yard up >/dev/null 2>&1 &
    done
    wait
    is "$(yard ls --json | jq 'map(select(.state == "running")) | length')" 1
}
