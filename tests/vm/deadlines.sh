# shellcheck shell=bash
# A libvirt daemon that has stopped answering holds nothing up.

set_up() {
    project app
    yard up
}

# It is the one that this file's yardd started.
libvirt_pid() { cut -d' ' -f1 "$YARD_HOME/run/lv/daemon.pid"; }

# Leaves its pid in $FROZEN.
freeze_libvirt() {
    FROZEN=$(libvirt_pid)
    kill -STOP "$FROZEN"
    eventually grep -q '^State:.T' "/proc/$FROZEN/status"
}

test_down_needs_no_libvirt_and_the_next_up_replaces_a_frozen_one() {
    project app
    yard up
    box 'echo kept >~/note'
    local hypervisor file_server
    hypervisor=$(part_pid hypervisor)
    file_server=$(part_pid file_server)
    freeze_libvirt
    yard down
    is_gone "$hypervisor"
    is_gone "$file_server"
    gives 0 vm_count
    is "$(libvirt_pid)" "$FROZEN"
    yard up
    is_gone "$FROZEN"
    is "$(box 'cat ~/note')" kept
}

test_a_snapshot_replaces_a_frozen_libvirt_and_the_vm_runs_on() {
    project app
    yard up
    local hypervisor
    hypervisor=$(part_pid hypervisor)
    freeze_libvirt
    yard snapshot save taken
    is_gone "$FROZEN"
    box 'touch ~/writable && sync'
    is "$(part_pid hypervisor)" "$hypervisor"
}

test_rm_ends_a_start_that_waits_for_libvirt() {
    project app
    yard down
    freeze_libvirt
    background yard up
    # This socket is there only while yardd waits to be greeted.
    eventually test -S "$YARD_HOME/run/lv/relay.sock"
    yard rm --force
    gives 0 vm_count
    state_is absent
    [ "$(libvirt_pid)" != "$FROZEN" ] || kill -CONT "$FROZEN"
}
