# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the guest's shell
# The repo in the guest.

NAME="it's a \"répo\", 100% & \$more"

set_up() {
    mkdir "$WORK/library"
    echo shared >"$WORK/library/file"
    echo secret >"$WORK/beside"
    git config --global user.name 'Test "Q" User'
    git config --global user.email test@example.com
    mkdir "$WORK/singles"
    for name in fixed open saved sibling; do echo "$name" >"$WORK/singles/$name"; done
    local mounts='{location: ../library}, {location: ../singles/fixed}, {location: ../singles/saved}, {location: ../singles/open, writable: true}'
    project "$NAME" "mounts: [$mounts]"$'\nworktrees: ../trees\nshare: {readonly: [deep/docs], guestOnly: [node_modules]}'
    git commit -q --allow-empty -m first
    mkdir -p deep/docs
    # A low limit, which the file server inherits.
    ulimit -n 6000
    up --trust
}

test_the_repo_is_at_its_path_and_nothing_else_of_the_host_is() {
    attach "$NAME"
    is "$(box 'pwd')" "$PWD"
    is "$(root_box 'ls "$1"' "$WORK" | xargs -d '\n')" "$NAME library singles trees y"
    is "$(root_box 'find "$1/y" -type f' "$WORK")" ''
}

test_owners_are_as_under_rootless_podman() {
    attach "$NAME"
    mkdir -m 777 owners
    echo one >single
    box 'touch owners/box'
    docker run --rm -v "$PWD/owners:/o" -v "$PWD/single:/single" localhost/busybox sh -ec \
        'touch /o/root /o/given; chown 999:999 /o/given; ln -s root /o/link; cat /o/link; echo two >>/single'
    docker run --rm --user 70:70 -v "$PWD/owners:/o" localhost/busybox touch /o/user
    podman --remote run --rm --userns keep-id -v "$PWD/owners:/o" localhost/busybox touch /o/kept
    is "$(cd owners && stat -c %u box root kept given user | xargs)" "$UID $UID $UID $(host_id_of 999) $(host_id_of 70)"
    is "$(readlink owners/link)" root
    is "$(xargs <single)" 'one two'
    is "$(box 'flock single sh -c "flock -n single true || echo locked"')" locked
    box 'podman unshare rm -r owners'
}

test_readonly_holds_against_guest_root() {
    attach "$NAME"
    root_box 'touch control deep/control; rm control deep/control; cat ../library/file'
    local change
    defer root_box 'umount --recursive /mnt'
    root_box 'mount --rbind --make-rprivate /run/yard/shares /mnt; mount -o remount,rw ../library'
    for change in 'touch .git/hooks/pre-commit' 'touch deep/docs/x' 'touch ../library/x' 'touch /mnt/0/.git/hooks/x' 'mv .git/hooks .git/old'; do
        fails_with 'Read-only file system' root_box "$change"
    done
    for change in 'mv .git .git2' 'mv deep deeper'; do
        fails_with 'Device or resource busy' root_box "$change"
    done
    fails_with 'cross-device link' root_box 'ln ../library/file stolen'
    is "$(ls "$WORK/library")" file
}

test_readonly_holds_in_a_mount_that_guest_root_makes() {
    attach "$NAME"
    defer root_box 'umount --recursive /mnt'
    root_box 'mount -t virtiofs yard /mnt
        find /mnt -maxdepth 4 -type d \( -name hooks -o -name docs -o -name 1 \) -exec touch {}/planted \; || true
        touch /mnt/planted || true'
    is "$(find .git/hooks deep/docs "$WORK/library" -name planted)" ''
    rm -f planted
}

# Each change makes the guest read both again, often into pages where the other one ran.
test_programs_in_the_share_run_as_they_are_now() {
    attach "$NAME"
    box 'cp /usr/bin/sort /usr/bin/uniq .
        for round in $(seq 20); do
            touch sort uniq
            [ "$(printf "b\na\nb\n" | ./sort | ./uniq | xargs)" = "a b" ]
        done
        rm sort uniq'
}

test_guest_only_folders_stay_apart() {
    attach "$NAME"
    touch node_modules/host
    box 'touch node_modules/guest'
    is "$(ls node_modules)" host
    is "$(docker run --rm -v "$PWD:/app" localhost/busybox ls /app/node_modules)" guest
}

test_binding_an_unshared_path_names_it_and_mounts() {
    attach "$NAME"
    fails_with "$WORK/beside is not shared" docker run --rm -v "$WORK/beside:/x" localhost/busybox true
    has "$OUTPUT" 'mounts:'
    fails_with 'is not shared' podman --remote run --rm -v "$WORK:/x" localhost/busybox true
}

test_a_single_file_is_shared_without_its_siblings() {
    attach "$NAME"
    local singles=$WORK/singles
    gives fixed docker run --rm -v "$singles/fixed:/fixed" -v "$singles/open:/open" localhost/busybox sh -ec 'cat /fixed; echo written >/open'
    gives written cat "$singles/open"
    echo edited >"$singles/open"
    eventually gives edited box 'cat "$1"' "$singles/open"
    fails_with 'Read-only file system' root_box 'mount -o remount,rw "$1"; echo x >>"$1"' "$singles/fixed"
    fails_with 'is not shared' docker run --rm -v "$singles/sibling:/x" localhost/busybox true
    is "$(root_box 'ls -A "$1"' "$singles" | xargs)" 'fixed open saved'
    # This is all that the file server offers.
    is "$(root_box 'cd /run/yard/shares; stat -c %F *' | sort | uniq -c | xargs)" '3 directory 3 regular file'
    gives '' root_box 'find /run/yard/shares -maxdepth 2 -name sibling'
}

test_a_single_file_that_an_editor_replaced_is_told_of() {
    attach "$NAME"
    lacks_message "$(yard status)" 'was replaced or deleted'
    # The other tests expect no warning, so the old file gets its name back.
    ln "$WORK/singles/saved" "$WORK/singles/original"
    defer mv "$WORK/singles/original" "$WORK/singles/saved"
    echo new >"$WORK/singles/draft"
    mv "$WORK/singles/draft" "$WORK/singles/saved"
    prints "$WORK/singles/saved was replaced" yard status
    exits 0 docker run --rm -v "$WORK/singles/saved:/file" localhost/busybox sed 's/^/holds /' /file
    has "$OUTPUT" 'holds saved'
    has "$OUTPUT" 'still has the old file'
}

test_a_run_writes_to_its_own_copy_of_a_single_file() {
    attach "$NAME"
    echo host >"$WORK/singles/open"
    gives $'fixed\nhost\nrun' yard run -- sh -ec 'cd ../singles; echo run >>open; cat fixed open'
    gives host cat "$WORK/singles/open"
}

test_ls_shows_the_containers_and_ports_and_outlasts_a_stuck_vm() {
    attach "$NAME"
    defer docker rm -f listed
    docker run -d --name listed --init -p 18765:80 localhost/busybox sleep 600
    is "$(yard ls --json | pick '.[] | select(.containers > 0) | .container_names')" '["listed"]'
    has "$(yard ls | tr -s ' ')" " 1 18765 $PWD"
    local hypervisor
    hypervisor=$(part_pid hypervisor)
    defer kill -CONT "$hypervisor"
    kill -STOP "$hypervisor"
    is "$(yard ls --json | jq -c 'map([.state, .containers])')" '[["unresponsive",null]]'
}

test_a_tree_larger_than_the_descriptor_limit_can_be_walked() {
    attach "$NAME"
    mkdir -p big/node_modules/{1..30}
    for folder in big/node_modules/*; do touch "$folder"/{1..300}; done
    has "$(grep 'open files' "/proc/$(part_pid file_server)/limits")" 6000
    is "$(box 'find big -type f -size -1 | wc -l')" 9000
}

test_host_and_guest_commit_in_turns() {
    attach "$NAME"
    for i in 1 2 3; do
        echo "host $i" >>log
        git add log
        git commit -qm "host $i"
        box 'echo "guest $1" >>log; git add log; git commit -qm "guest $1"' "$i"
    done
    git fsck --strict
    is "$(git show HEAD:log | xargs)" 'host 1 guest 1 host 2 guest 2 host 3 guest 3'
    is "$(git log -1 --format='%an <%ae>')" 'Test "Q" User <test@example.com>'
}

test_a_planted_git_setting_is_flagged() {
    attach "$NAME"
    lacks_message "$(yard status)" warning
    defer git config --unset core.fsmonitor
    box 'git config core.fsmonitor ./evil'
    has "$(yard status)" 'core.fsmonitor = ./evil'
}

test_checkouts_under_worktrees_share_the_vm() {
    attach "$NAME"
    local id
    id=$(status .project.id)
    git worktree add -q "$WORK/trees/near"
    cd "$WORK/trees/near"
    is "$(status .project.id)" "$id"
    is "$(box 'git branch --show-current')" near
}

test_a_worktree_elsewhere_gets_git_once_trusted() {
    attach "$NAME"
    git worktree add -q "$WORK/far"
    cd "$WORK/far"
    defer yard rm --force
    exits 0 yard up
    has "$OUTPUT" 'git will not work in the box until'
    fails_with 'not a git repository' box 'git status'
    yard restart --trust
    box 'git commit -q --allow-empty -m far'
    is "$(git log -1 --format=%s)" far
    fails_with 'Read-only file system' root_box 'touch "$1/.git/hooks/x"' "$WORK/$NAME"
    fails_with 'Read-only file system' root_box 'echo "gitdir: /etc" >.git'
}

test_guest_root_makes_files_as_the_user() {
    attach "$NAME"
    root_box 'touch by-root'
    box 'touch after'
    gives "$UID" stat -c %u by-root
    gives "$UID" stat -c %u after
}
