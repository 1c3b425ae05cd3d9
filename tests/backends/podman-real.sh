# shellcheck shell=bash
# The real `podman machine`, as far as it goes with an empty disk image and no gvproxy.
# Starts no VM.
export YARD_BACKEND=podman XDG_RUNTIME_DIR=$WORK/run PATH=$WORK/helpers:$PATH
SETTINGS=$HOME/.config/containers/containers.conf

set_up() {
    mkdir -p "${SETTINGS%/*}" "$WORK/helpers"
    mkdir -m 700 "$XDG_RUNTIME_DIR"
    # podman 5 asks for the time zone, and the real program fails where systemd does not run.
    printf '#!/bin/sh\necho Timezone=UTC\n' | install /dev/stdin "$WORK/helpers/timedatectl"
    qemu-img create -q -f qcow2 "$WORK/empty.qcow2" 1G
    printf '[machine]\nimage = "%s"\n[engine]\nhelper_binaries_dir = ["%s"]\n' "$WORK/empty.qcow2" "$WORK/helpers" >"$SETTINGS"
}

test_a_machine_that_cannot_start_is_removed_and_the_connections_stay() {
    own_project app
    local before
    before=$(cat "$SETTINGS"; podman system connection list)
    exits 1 yard up
    has "$OUTPUT" 'Creating the VM with podman'
    has "$OUTPUT" 'Error: '
    lacks_message "$OUTPUT" 'left over'
    is "$(podman machine list --format json | jq length)" 0
    is "$(cat "$SETTINGS"; podman system connection list)" "$before"
}

test_the_guard_reads_the_real_list() {
    own_project app
    podman machine init mine || true
    defer podman machine rm --force mine
    defer sed -i 's/"Starting": true/"Starting": false/' "$HOME"/.config/containers/podman/machine/*/mine.json
    sed -i 's/"Starting": *false/"Starting": true/' "$HOME"/.config/containers/podman/machine/*/mine.json
    exits 1 yard up
    has "$OUTPUT" 'podman machine stop mine'
    is "$(podman machine list --format json | jq length)" 1
}
