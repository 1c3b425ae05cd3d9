# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the guest's shell
# A short pass through all that depends on the versions of QEMU, libvirt and libfuse.
# Sanitizer: thread

set_up() {
    project app
    cp -r "$ROOT"/examples/hello/* .
    up
}

libvirt() { virsh --quiet --connect "qemu+unix:///session?socket=$YARD_HOME/run/lv/libvirt/libvirt-sock" "$@"; }

test_compose_verify_and_run() {
    running app
    is "$(status .start)" warm
    box 'docker compose up --wait web'
    has "$(fetch localhost:8080)" 'Hello from a container'
    yard verify
    is "$(yard run -- sh -c 'echo changed >>site/index.html; tail -n 1 site/index.html')" changed
    file_lacks site/index.html changed
    box 'docker compose down'
}

test_owners_and_guarded_folders_hold() {
    running app
    box 'touch own given; podman unshare chown 999 given'
    is "$(stat -c %u own given | xargs)" "$UID $(host_id_of 999)"
    fails_with 'Read-only file system' root_box 'touch .git/hooks/x'
}

test_a_live_snapshot_is_put_back() {
    running app
    box 'echo first >~/word'
    yard snapshot save one
    box 'echo second >~/word'
    yard snapshot restore --force one
    is "$(box 'cat ~/word')" first
}

test_qemu_may_lock_no_memory_and_so_keeps_from_io_uring() {
    running app
    is "$(prlimit --pid "$(part_pid hypervisor)" --memlock --output SOFT --noheadings | xargs)" 0
}

test_the_power_button_stops_containers_and_the_vm_and_loses_nothing() {
    running app
    box 'podman --remote run -d -v "$PWD:/w" localhost/busybox sh -c "trap \"touch /w/asked; exit\" TERM; touch /w/begun; sleep 600 & wait"'
    eventually test -e begun
    box 'echo just-written >~/word'
    clear_log
    libvirt shutdown "$(libvirt list --name)" --mode acpi
    eventually state_is stopped
    ls asked
    lacks_message "$(yard logs)" crashed
    is "$(box 'cat ~/word')" just-written
}

test_after_a_power_cut_the_first_status_says_stopped() {
    running app
    local pids=("$(daemon_pid)" "$(part_pid hypervisor)" "$(part_pid file_server)") id pid
    id=$(status .project.id)
    kill -9 "${pids[@]}"
    for pid in "${pids[@]}"; do eventually is_gone "$pid"; done
    sed -i 's/"boot_id": "./"boot_id": "x/' "$YARD_HOME/projects/$id/runtime.json"
    sed -i 's/$/-of-another-boot/' "$YARD_HOME/run/m-$id"/*.pid
    : >"$YARD_HOME/projects/$id/yard.log"
    state_is stopped
    lacks_message "$(yard logs)" stopping
}

test_a_disk_that_a_failed_first_start_left_small_gets_the_default_size() {
    own_project struck 'isolation: {minimum: vm}'
    YARD_ACCEL=tcg exits 1 yard up
    has "$OUTPUT" 'would be emulated'
    configure ''
    local folder
    folder=$YARD_HOME/projects/$(status .project.id)
    ls "$folder/project.json"
    mkdir "$folder/disk1"
    cp "$(compgen -G "$YARD_CACHE/seeds/*-1/seed.qcow2" | head -n 1)" "$folder/disk1/data.qcow2"
    # The file system takes a little of the 100 GiB for itself.
    is "$(box 'df -BG --output=size ~' | tail -n 1 | tr -dc 0-9)" 99
}
