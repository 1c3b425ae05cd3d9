# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the guest's shell
# That podman's storage is on the data disk, that a snapshot is whole, and what runs after a restore.

set_up() { project app; }

snapshot_count() { yard snapshot ls --json | pick length; }
running_containers() { docker ps --format '{{.Names}}' | sort | xargs; }
start_service() { docker run -d --name "$1" --network none --stop-timeout 0 "${@:2}" localhost/busybox sleep 600; }

test_what_ran_at_the_save_runs_after_the_restore_and_nothing_else() {
    running app
    defer docker rm -f service halted job
    start_service service
    start_service halted --restart unless-stopped
    docker stop halted
    docker run --name job --network none -v "$PWD:/repo" localhost/busybox sh -c 'echo ran >>/repo/runs'
    yard snapshot save busy
    defer yard snapshot rm busy
    yard snapshot restore --force busy
    gives service running_containers
    gives ran cat runs
    lacks "$(docker ps --all)" 'years ago'
}

test_a_save_fails_unless_it_freezes_the_disk_itself() {
    running app
    root_box 'fsfreeze --freeze /var/lib/yard'
    exits 1 yard snapshot save refused
    root_box 'fsfreeze --unfreeze /var/lib/yard'
    has "$OUTPUT" 'could not be quiesced: in the VM: something else has frozen the data disk'

    root_box 'mount -t tmpfs none /var/lib/yard'
    exits 1 yard snapshot save refused
    root_box 'umount --lazy /var/lib/yard'
    has "$OUTPUT" 'could not be quiesced: in the VM: the data disk is not mounted'
    gives 0 snapshot_count

    yard snapshot save taken
    yard snapshot rm taken
}

test_up_fails_while_the_volumes_are_on_another_disk() {
    running app
    root_box 'mount -t tmpfs none /var/lib/yard/engine/volumes'
    exits 1 yard up
    root_box 'umount --lazy /var/lib/yard/engine/volumes'
    has "$OUTPUT" 'storage in /var/lib/yard/engine/volumes, which is not on the data disk'
    yard up
}

test_settings_that_move_the_storage_fail_one_start_and_are_kept() {
    running app
    local settings=$'[storage]\ndriver = "overlay"\ngraphroot = "/tmp/storage"' file=/home/yard/.config/containers/storage.conf.d/mine.conf
    box 'mkdir -p "${2%/*}"; echo "$1" >"$2"' "$settings" "$file"
    exits 1 yard restart
    has "$OUTPUT" 'storage in /tmp/storage/db.sql, which is not on the data disk'
    has "$OUTPUT" .refused
    up
    gives "$settings" box 'cat "$1.refused"' "$file"
}
