# shellcheck shell=bash
# shellcheck disable=SC2154 # bench/run sets round
# Lima's side: its QEMU driver and default forwarding, on a guest of the same Debian packages.

lima_prepare() {
    local image=${XDG_CACHE_HOME:-$HOME/.cache}/yard-bench-peer
    [ -e "$image/system.qcow2" ] || "$ROOT/bench/peer-image" "$image"
    jq -n --arg image "$image" -f "$ROOT/tests/support/peer-template.jq" |
        jq --arg project "$PWD" --arg memory "$YARD_MEMORY" --argjson cpus "$YARD_CPUS" '. + {
        vmType: "qemu", cpus: $cpus, memory: $memory,
        mounts: [{location: $project, writable: true}],
        provision: [{mode: "user", script: "systemctl --user enable --now podman.socket"}],
        portForwards: [{guestSocket: "/run/user/{{.UID}}/podman/podman.sock",
                        hostSocket: "{{.Dir}}/sock/podman.sock"}]}' >"$SCRATCH/peer.yaml"
}

same_accelerator() {
    if [ "$ACCEL" = kvm ] || [ ! -e /dev/kvm ]; then "$@"; else "$ROOT/tests/support/without-kvm" "$SCRATCH" "$@"; fi
}

lima_create() { same_accelerator limactl start --tty=false --name peer "$SCRATCH/peer.yaml"; }
lima_start() { same_accelerator limactl start --tty=false peer; }
lima_stop() { limactl stop peer; }
lima_finish() { limactl delete --force peer; }
lima_socket() { echo "$LIMA_HOME/peer/sock/podman.sock"; }
lima_shell() { limactl shell peer "$@"; }
lima_list() { limactl list >/dev/null; }
lima_processes() { pgrep -f "$LIMA_HOME/peer"; }

lima_turn() {
    enter app
    [ "$round" != 0 ] || lima_prepare
    measure_starts
    measure_use
    # Lima takes minutes over these, so they get one round.
    [ "$round" != 0 ] || measure_ports_and_files
    lima_finish >&2
}
