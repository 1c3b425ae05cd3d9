# shellcheck shell=bash
# shellcheck disable=SC2154 # bench/run sets side
# A build of yard's side of the benchmark. Each function acts on the project in the current folder.

yard_create() { yard up >/dev/null; }
yard_start() { yard up >/dev/null; }
yard_start_cold() { yard up --cold >/dev/null; }
yard_stop() { yard down; }
yard_remove() { yard rm --force >&2; }
yard_socket() { yard status --json | jq -r .socket; }
yard_shell() { yard box -- "$@"; }
yard_list() { yard status >/dev/null; }
yard_finish() { yard down --all && yard daemon stop; }
yard_daemon() { yard daemon status --json | jq .pid; }

# yardd with its helpers, libvirt's daemon, and each VM's QEMU and file server, which outlive yardd
# and so are no children of it.
yard_processes() {
    # shellcheck disable=SC2046
    with_descendants "$(yard_daemon)" $(awk '{ print $1 }' "$YARD_HOME"/run/m-*/*.pid "$YARD_HOME"/run/lv/daemon.pid)
}

templates_are_made() { [ "$(yard daemon status --json | jq '.templates_in_making // 0')" = 0 ]; }

# The cache keeps only the image, so this start makes the template.
measure_first_start() {
    enter first
    find "$YARD_CACHE" -mindepth 1 -maxdepth 1 ! -name images -exec rm -rf {} +
    timed template started yard_create
    # shellcheck disable=SC2034 # for the report, and for Lima to use the same
    ACCEL=$(yard status --json | jq -r .accel)
    yard box -- cat /usr/share/yard/busybox.tar >"$SCRATCH/busybox.tar"
    retry templates_are_made
    yard_remove
}

# The VM's connections to a server on the host take the same way as those to the internet.
measure_outbound() {
    local address
    address=$(yard_shell getent ahostsv4 host.yard.internal | awk 'NR == 1 { print $1 }')
    record upload "$(yard_shell "$GUEST_LOAD" send "$address:$HOST_PORT" "$MEBIBYTES")"
    record download "$(yard_shell "$GUEST_LOAD" receive "$address:$HOST_PORT" "$MEBIBYTES")"
    record connect "$(yard_shell "$GUEST_LOAD" connect "$address:$HOST_PORT" 100)"
}

measure_slow_reader() {
    local daemon
    daemon=$(yard_daemon)
    echo 5 >"/proc/$daemon/clear_refs"
    yard box -- head -c "$((MEBIBYTES * 4))M" /dev/zero | {
        sleep 3
        while [ "$(head -c 16M | wc -c)" != 0 ]; do sleep 0.05; done
    }
    record daemon-peak "$(awk '$1 == "VmHWM:" { print $2 / 1024 }' "/proc/$daemon/status")"
}

is_asleep() { [ "$(yard status --json | jq -r .state)" = sleeping ]; }

measure_wake() {
    retry is_asleep
    timed wake answers
}

measure_other_starts() {
    enter sleepy
    echo 'idle: 1s' >yard.yaml
    started yard_create >&2
    repeat "$REPEATS" measure_wake
    yard down >&2
    repeat "$REPEATS" timed run yard run -- true
    timed cold started yard_start_cold
    yard_remove
}

measure_ten_projects() {
    local i processes start first tenth
    for ((i = 1; i <= 10; i++)); do
        enter "many$i"
        start=$EPOCHREALTIME
        started yard_create >&2
        tenth=$(since "$start")
        [ "$i" != 1 ] || first=$tenth
    done
    record tenth-start "$tenth"
    record tenth-to-first "$(jq -n "$tenth / $first")"
    mapfile -t processes < <(yard_processes)
    record ten-memory "$(mebibytes_of "${processes[@]}")"
    for ((i = 1; i <= 10; i++)); do
        enter "many$i"
        yard_remove
    done
}

yard_turn() {
    local i
    measure_first_start
    enter app
    if [ "$side" = yard ]; then
        yard_create >&2
        measure_floor
    fi
    for ((i = 0; i < REPEATS; i++)); do
        [ "$i" = 0 ] || yard_remove
        measure_starts
    done
    measure_use
    measure_ports_and_files
    echo "network: {hostPorts: [$HOST_PORT]}" >yard.yaml
    yard trust >&2
    repeat "$REPEATS" measure_outbound
    measure_slow_reader
    yard_remove
    rm yard.yaml
    measure_other_starts
    measure_ten_projects
    # Nothing of this side may run, or share pages, while another is measured.
    yard_finish >&2
}
