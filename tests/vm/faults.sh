# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the guest's shell
# Crashes and races.
# Sanitizer: address

set_up() { project app 'network: {mode: allowlist, allow: [site.test]}'; }

# LeakSanitizer looks only when yardd ends in order, and many tests here kill it.
after_each() { yard daemon stop; }

write_data() { box 'echo whole >~/data; sync'; }
has_data() { gives whole box 'cat ~/data'; }

running_app() {
    running app
    once write_data
    clear_log
}

stopped_app() {
    project app
    once write_data
    yard down
    clear_log
}

runs_anew() { state_is running && differs "$(part_pid hypervisor)" "$1"; }
web_answers() { gives served socat -u TCP:127.0.0.1:7080 -; }

start_web() {
    defer docker rm -f web
    docker run -d --name web --init -p 7080:80 localhost/busybox nc -ll -p 80 -e echo served
}

test_twenty_ups_make_one_vm() {
    project app
    yard down --all
    : >"$YARD_HOME/audit.log"
    local pids=() pid
    for _ in {1..20}; do
        yard up &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
    gives 1 vm_count
    is "$(yard ls --json | pick 'map(.project.path)')" "[\"$PWD\"]"
    gives 1 grep -c '"event":"start"' "$YARD_HOME/audit.log"
}

test_the_next_daemon_adopts_the_vm_with_its_ports_and_policy() {
    running_app
    start_web
    box 'setsid sh -c "until [ -e go ]; do sleep 0.1; done; curl -m 20 site.test; echo \$? >result" >/dev/null 2>&1 &'
    local pid
    pid=$(part_pid hypervisor)
    kill_daemon
    touch go
    eventually test -s result
    # These are curl's statuses for a name or a connection that fails.
    grep -xE '6|7|28|52|56' result
    eventually state_is running
    is "$(part_pid hypervisor)" "$pid"
    eventually web_answers
    box 'curl -fsS site.test'
    fails_with 'yard refused other.test' box 'curl -fsS other.test'
}

agent_pid() { root_box 'systemctl show --value -p MainPID yard-agent'; }

test_a_killed_agent_or_libvirt_costs_no_container() {
    # libvirt runs only once this yardd has started a VM.
    stopped_app
    up
    start_web
    local pid agent
    agent=$(agent_pid)
    pid=$(part_pid hypervisor)
    root_box 'systemctl kill --kill-whom=main -s KILL yard-agent' || true
    kill -9 "$(cut -d' ' -f1 "$YARD_HOME/run/lv/daemon.pid")"
    eventually web_answers
    eventually box 'curl -fsS site.test'
    is "$(part_pid hypervisor)" "$pid"
    differs "$(agent_pid)" "$agent"
    yard restart
}

test_status_says_running_only_if_podman_answers() {
    running_app
    box 'systemctl --user stop podman.socket podman.service'
    state_is unresponsive
    exits 0 yard up
    has "$OUTPUT" 'restarting the VM'
    has_data
    lacks_message "$(yard logs)" 'clearing up'
    state_is running
}

test_a_full_disk_or_memory_in_the_guest_is_named_and_passes() {
    running_app
    fails_with 'No space left' box 'fallocate -l 200G ~/large'
    has "$OUTPUT" "the VM's disk is full"
    has "$(yard status)" "the VM's disk is full"
    box 'rm ~/large'
    # An emulated guest would first spend minutes dropping and reading its programs' pages.
    root_box 'echo 5000 >/sys/kernel/mm/lru_gen/min_ttl_ms'
    defer root_box 'echo 0 >/sys/kernel/mm/lru_gen/min_ttl_ms'
    exits 137 box 'echo 1000 >/proc/self/oom_score_adj; exec tail /dev/zero'
    has "$OUTPUT" 'ran out of memory'
    lacks_message "$(yard status)" 'is full'
    state_is running
}

test_a_file_system_that_met_an_error_is_repaired() {
    running_app
    root_box 'echo test >/sys/fs/ext4/vdb/trigger_fs_error'
    eventually gives 1 root_box 'cat /sys/fs/ext4/vdb/errors_count'
    yard restart
    has_data
    is "$(root_box 'cat /sys/fs/ext4/vdb/errors_count')" 0
}

test_a_daemon_out_of_descriptors_says_so_and_recovers() {
    running_app
    local pid
    pid=$(daemon_pid)
    prlimit --pid "$pid" --nofile=3:
    background engine /_ping >"$WORK/ping"
    eventually grep 'Too many open files' "$YARD_HOME/yardd.log"
    prlimit --pid "$pid" --nofile=4096:
    eventually grep OK "$WORK/ping"
    has_data
}

test_a_hostile_agent_harms_no_other_project() {
    running_app
    own_project hostile
    cp "$ROOT/tests/vm/hostile-agent" .
    # The real agent comes back between the attacks, and takes orders for the next.
    local attack before
    yard up
    before=$(descriptors "$(daemon_pid)")
    for attack in garbage oversize flood endless silence; do
        root_box 'exec systemd-run --quiet "$PWD/hostile-agent" "$1" "$PWD"' "$attack" || true
        eventually test -e "$attack.under-way"
        is "$(yard -C ../app box cat /home/yard/data)" whole
        state_is unresponsive
        [ "$(descriptors "$(daemon_pid)")" -lt $((before + 600)) ]
        touch "$attack.enough"
        PATIENCE=150 eventually state_is running
    done
}

test_a_killed_qemu_is_reported_and_started_again() {
    running_app
    local pid
    pid=$(part_pid hypervisor)
    kill -9 "$pid"
    eventually runs_anew "$pid"
    has "$(yard logs)" "it crashed, and will start again: the VM's process ended"
    has_data
}

test_a_crash_loop_stops_and_up_mends_it() {
    running_app
    local pid
    for _ in 1 2 3; do
        pid=$(part_pid hypervisor)
        kill -9 "$(part_pid file_server)"
        eventually runs_anew "$pid"
        is_gone "$pid"
    done
    root_box 'echo last words >/dev/console; sleep 1; echo c >/proc/sysrq-trigger' || true
    eventually prints 'keeps crashing' status .reason
    has "$(status .reason)" 'Kernel panic'
    yard up
    has_data
}

in_state() { yard logs | grep '^yard' | tail -n 1 | grep "$1"; }

test_a_daemon_killed_in_a_start_or_a_stop_strands_nothing() {
    stopped_app
    background yard up
    eventually test -e "$YARD_HOME/run/m-$(status .project.id)/hypervisor.pid"
    kill_daemon
    running app
    defer docker rm -f stubborn
    docker run -d --name stubborn --stop-timeout 10 localhost/busybox sleep 600
    background yard down
    eventually in_state 'Stopping containers'
    kill_daemon
    yard up
    has_data
    gives 1 vm_count
}

# kill_part PART PROJECT_ID
kill_part() {
    local file=$YARD_HOME/run/m-$2/$1.pid pid
    [ "$1" != libvirt ] || file=$YARD_HOME/run/lv/daemon.pid
    pid=$(cut -d' ' -f1 "$file")
    kill -9 "$pid"
}

test_any_part_may_die_in_a_start_a_stop_or_a_sleep() {
    stopped_app
    local id part
    id=$(status .project.id)
    for part in hypervisor file_server libvirt; do
        background yard up
        eventually test -s "$YARD_HOME/run/m-$id/$([ $part = file_server ] && echo $part || echo hypervisor).pid"
        kill_part "$part" "$id"
        wait $! || true
        eventually yard up
        is "$(status .start)" warm
        # It holds the stop up, as it ignores the first signal.
        box 'setsid sh -c "trap \"touch asked\" TERM HUP; while :; do sleep 1; done" >/dev/null 2>&1 & sleep 1'
        background yard down
        eventually rm asked
        kill_part "$part" "$id"
        wait $!
        gives 0 vm_count
        yard down
    done
    yard up
    echo 'idle: 1s' >>yard.yaml
    yard trust
    eventually grep -q 'going to sleep' "$YARD_HOME/projects/$id/yard.log"
    kill_daemon
    sed -i /idle/d yard.yaml
    yard up --trust
    box 'touch ~/writable'
    has_data
    gives 1 vm_count
}

test_a_file_server_that_dies_under_a_provision_script_fails_up() {
    own_project stuck 'provision: [{mode: user, script: "touch begun; while :; do date >>ticks; done"}]'
    background yard up 2>"$WORK/said"
    eventually test -e begun
    kill_part file_server "$(status .project.id)"
    ends_with 1 $!
    has "$(cat "$WORK/said")" "the VM's file server ended"
}

# kill_in_boot MACHINE_FOLDER_PATTERN: once its systemd has begun to write to the console.
kill_in_boot() {
    eventually compgen -G "$YARD_HOME/run/$1/hypervisor.pid"
    eventually test -s "$YARD_HOME/projects/$(status .project.id)/console.log"
    kill -9 "$(cut -d' ' -f1 "$(compgen -G "$YARD_HOME/run/$1/hypervisor.pid")")"
}

test_a_layer_whose_vm_dies_twice_fails_up_and_leaves_nothing() {
    own_project layered 'provision: [{mode: image, script: "sleep 600"}]'
    background yard up 2>"$WORK/progress"
    kill_in_boot 'w-*'
    eventually grep 'trying again' "$WORK/progress"
    rm "$YARD_HOME/projects/$(status .project.id)/console.log"
    kill_in_boot 'w-*'
    ends_with 1 $!
    has "$(cat "$WORK/progress")" "yard: the VM's process ended"
    exits 1 compgen -G "$YARD_HOME/run/w-*"
}

test_a_daemon_killed_in_a_removal_leaves_all_or_nothing() {
    project doomed
    yard up
    local id pid
    id=$(status .project.id)
    pid=$(part_pid hypervisor)
    # A stopped QEMU holds the removal up.
    kill -STOP "$pid"
    background yard rm --force
    eventually grep -q 'being removed' "$YARD_HOME/projects/$id/yard.log"
    kill_daemon
    yard rm --force
    is_gone "$pid"
    is "$(find "$YARD_HOME" -name "*$id*")" ''
}

test_a_cold_boot_that_dies_is_tried_again() {
    stopped_app
    rm -f "$YARD_HOME/projects/$(status .project.id)/console.log"
    background yard up --cold 2>"$WORK/progress"
    kill_in_boot "m-$(status .project.id)"
    wait $!
    has "$(cat "$WORK/progress")" "trying again: the VM's process ended"
    is "$(status .start)" cold
    has_data
}

test_down_during_up_ends_stopped() {
    stopped_app
    background yard up --cold
    eventually in_state 'Booting the VM'
    yard down
    ends_with 1 $!
    state_is stopped
    gives 0 vm_count
}

test_a_hung_guest_is_stopped_by_force() {
    running_app
    local pid
    pid=$(part_pid hypervisor)
    kill -STOP "$pid"
    exits 0 yard down
    has "$OUTPUT" 'by force'
    is_gone "$pid"
}

test_stale_state_after_a_reboot_heals_and_a_recycled_pid_is_spared() {
    running_app
    local id pids=("$(part_pid hypervisor)" "$(part_pid file_server)")
    id=$(status .project.id)
    kill_daemon
    kill -9 "${pids[@]}"
    background sleep 600
    sed -i "s/^[0-9]*/$!/" "$YARD_HOME/run/m-$id/hypervisor.pid"
    sed -i 's/"boot_id": "./"boot_id": "x/' "$YARD_HOME/projects/$id/runtime.json"
    yard up
    has_data
    exits 1 is_gone $!
}

test_a_moved_project_is_adopted_with_its_data() {
    running_app
    local id
    id=$(status .project.id)
    cd "$WORK"
    defer yard -C app adopt "$id"
    defer mv moved app
    mv app moved
    cd moved
    has "$(yard ls)" missing
    yard adopt "$id"
    has_data
}
