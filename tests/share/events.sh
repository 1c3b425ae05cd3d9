# shellcheck shell=bash disable=SC2016
# Runs as root
# Starts no VM
# What the guest sees and hears of the host's changes.

# shellcheck source=tests/support/share.sh
. "$ROOT/tests/support/share.sh"
tear_down() { :; }

# watch_both: watches `plain` and `shared` in the repository, the second through the share.
watch_both() {
    marks=0
    mkdir plain shared
    background "$ROOT/build/watch-events" plain >"$WORK/plain"
    background "$ROOT/build/watch-events" "$MOUNT/0/shared" >"$WORK/shared"
    eventually prints ready cat "$WORK/plain"
    eventually prints ready cat "$WORK/shared"
}

# in_both SCRIPT: runs in each on the host, and waits until both watchers have heard all of it.
in_both() {
    local side mark=mark-$((++marks))
    for side in plain shared; do
        (cd $side && bash -ec "$1" && mkfifo "$mark")
        eventually grep -qx "create $mark" "$WORK/$side"
    done
}

test_events_are_those_of_a_plain_folder() {
    serve
    watch_both
    in_both 'echo a >new; echo b >>new; chmod 600 new; mv new renamed; ln -s renamed link; rm link'
    in_both 'echo c >draft; mv draft renamed'
    in_both 'mkdir folder'
    in_both 'mkdir folder/inner'
    in_both 'echo d >folder/inner/file; mv renamed folder/moved'
    in_both 'mv folder other'
    in_both 'echo e >other/inner/file; echo f >"$WORK/outside"; mv "$WORK/outside" came; mv other/moved "$WORK/outside"'
    in_both 'rm other/inner/file; rmdir other/inner other'
    has "$(<"$WORK/shared")" $'from draft\nmoved to renamed'
    diff <(uniq "$WORK/plain") <(uniq "$WORK/shared")
}

test_the_guests_own_changes_raise_each_event_once() {
    serve
    watch_both
    local script='echo a >new; chmod 600 new; truncate -s 1 new; mv new renamed; mkdir folder; rmdir folder; rm renamed'
    (cd plain && bash -ec "$script")
    (cd "$MOUNT/0/shared" && bash -ec "$script")
    in_both true
    diff "$WORK/plain" "$WORK/shared"
}

test_telling_of_changes_changes_nothing_on_the_host() {
    serve
    watch_both
    in_both 'for i in {1..200}; do echo one >$i; echo two >$i; rm $i; echo three >$i; done; stat -c "%n %y %z" [0-9]* >"$WORK/times"'
    is "$(cd shared && stat -c '%n %y %z' [0-9]*)" "$(<"$WORK/times")"
}

test_a_file_that_the_host_rewrote_is_read_whole() {
    serve
    local text=x
    for _ in {1..100}; do
        text+=xyz
        echo $text >file
        # sendfile and a read of the stated size both go by the size that the kernel has.
        gives $text busybox cat "$MOUNT/0/file"
        echo $text$text >draft
        mv draft file
        gives $text$text cat "$MOUNT/0/file"
    done
}

test_a_file_that_is_mounted_by_itself_is_read_whole() {
    serve
    touch "$WORK/single"
    mount --bind "$MOUNT/0/file" "$WORK/single"
    defer umount "$WORK/single"
    local text=x
    for _ in {1..50}; do
        text+=xyz
        echo $text >file
        gives $text busybox cat "$WORK/single"
    done
}

test_an_open_file_keeps_its_content_when_the_host_replaces_it() {
    serve
    exec 3<"$MOUNT/0/file"
    echo 'another, and longer' >draft
    mv draft file
    gives 'another, and longer' cat "$MOUNT/0/file"
    gives one cat <&3
    exec 3<&-
}

test_a_pipe_outlasts_its_name() {
    serve
    gives through guest 'mkfifo pipe; exec 3<>pipe; rm pipe; echo through >&3; head -n 1 <&3; stat -L /dev/fd/3 >/dev/null'
}

test_random_operations_from_both_sides_give_what_a_plain_folder_does() {
    serve '{hide: [".env"], readonly: ["ci"], guards_git: true}'
    local seed
    for seed in ${SEEDS:-1 2 3 4 5 6}; do
        mkdir "plain-$seed" "shared-$seed"
        prints 'moves gave the same' "$ROOT/build/file-dice" "$seed" 3000 "plain-$seed" "shared-$seed" \
            "$ROOT/build/file-dice" "$MOUNT/0/shared-$seed"
        diff -r --no-dereference "plain-$seed" "shared-$seed"
    done
}

watches() { cat "/proc/$SERVER_PROCESS/fdinfo"/* | grep -c '^inotify'; }

test_files_take_no_descriptors_and_only_some_folders_a_watch() {
    serve '{watch_limit: 20}'
    mkdir -p node_modules/{1..30} src/{1..30}
    touch node_modules/{1..30}/{1..100}
    gives 3000 guest 'find node_modules -type f -size -1 | wc -l'
    [ "$(descriptors "$SERVER_PROCESS")" -lt 30 ]
    gives 1 watches
    guest 'find src -size -1'
    gives 20 watches
    prints fs.inotify.max_user_watches notices
}
