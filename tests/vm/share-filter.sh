# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the guest's shell
# Hidden files, guarded git and events in a real VM. tests/share tries each rule in many more ways.

set_up() {
    git config --global user.name Tester
    git config --global user.email tester@example.test
    git config --global core.hooksPath .githooks
    project app 'worktrees: ../trees
share: {hide: [.env, "**/*.pem"], readonly: [ci, Makefile, "*.lock"], guestOnly: [node_modules], git: guarded}'
    mkdir ci
    echo kept | tee ci/run Makefile
    echo node_modules >.gitignore
    git add -A
    git commit -qm first
    cp "$ROOT"/build/{watch-events,file-dice} .git/
    up --trust
}

in_container() { docker run --rm --network none -v "$PWD:/app" -w /app localhost/busybox sh -ec "$1"; }

test_verify_proves_each_rule_and_leaves_nothing() {
    attach app
    local before check
    before=$(ls -A)
    exits 0 yard verify
    for check in 'hidden from guest root: .env' 'hidden from guest root: **/*.pem' "read-only to guest root: $PWD/Makefile" \
        "read-only to guest root: $PWD/yard-verify.lock" "even by guest root: $PWD/node_modules" 'cannot make git on the host run a program'; do
        has "$(grep ^ok <<<"$OUTPUT")" "$check"
    done
    is "$(ls -A)" "$before"
    is "$(status .share.git)" guarded
}

test_verify_fails_where_the_filter_is_not_in_the_way() {
    attach app
    defer root_box 'umount --lazy "$PWD"'
    root_box 'mount -t tmpfs none "$PWD"; cd "$PWD"; mkdir node_modules; touch .env'
    exits 1 yard verify
    local reason
    for reason in "it can be found as $PWD/.env" 'the VM can create' 'it can be written' "below its own folder, the VM has the host's" \
        'it could write: a hook' "it could write: a rebase's exec line"; do
        has "$OUTPUT" "$reason"
    done
}

test_a_hidden_file_is_absent_for_guest_root_containers_and_runs() {
    attach app
    defer rm .env
    echo secret >.env
    fails_with 'No such file' root_box 'cat .env || cat /run/yard/shares/0/.env'
    fails_with 'not permitted' root_box 'echo mine >.env'
    fails_with 'hidden from this project' docker run --rm -v "$PWD/.env:/env" localhost/busybox true
    gives '' yard run -- find . -name .env
    gives secret cat .env
}

test_the_guest_commits_and_cannot_plant_a_program() {
    attach app
    box 'git switch -qc topic; echo a >a; git add a; git commit -qm topic; git switch -q -; git merge -q topic; git branch -d topic
        echo b >a; git stash -q; git stash drop; git gc -q'
    gives topic git log -1 --format=%s
    fails_with 'not permitted' root_box 'git config core.fsmonitor ./evil'
    prints 'only the host may change core.fsmonitor' yard status
    # Only the user's own git config names this folder.
    fails_with 'not permitted' root_box 'mkdir .githooks'
}

test_readonly_and_guest_only_outlast_the_hosts_git() {
    attach app
    box 'echo mine >node_modules/guest'
    git clean -qxfd
    git rm -qr ci
    box 'echo more >>node_modules/guest'
    git reset -q --hard
    fails_with 'Read-only file system' root_box 'touch ci/new'
    gives $'mine\nmore' in_container 'cat node_modules/guest'
    [ ! -e node_modules ]

    git worktree add -q ../trees/hosts
    fails_with 'Read-only file system' root_box 'touch ../trees/hosts/ci/new'
    box 'echo own >../trees/hosts/node_modules/guest; git worktree add -q ../trees/guests; touch ../trees/guests/node_modules/other'
    gives own box 'cat ../trees/hosts/node_modules/*'
    is "$(find ../trees -name node_modules)" ''
}

test_a_worktree_with_a_guest_only_folder_can_be_removed() {
    attach app
    box 'git worktree add -q --no-checkout ../trees/brief; touch ../trees/brief/node_modules/x; git worktree remove --force ../trees/brief'
    [ ! -e ../trees/brief ]
}

heard() { docker logs watch | grep -qxF -e "$1"; }

test_a_watcher_in_a_container_gets_true_events() {
    attach app
    mkdir src
    defer rm -r src
    defer docker rm -f watch
    docker run -d --name watch --init --network none -v "$PWD:/app" localhost/busybox /app/.git/watch-events /app/src
    eventually heard ready
    mkdir src/new
    eventually heard 'create new/'
    echo a >src/new/draft
    mv src/new/draft src/new/saved
    rm src/new/saved
    eventually heard 'delete new/saved'
    docker exec watch sh -c 'echo a >/app/src/own'
    mkfifo src/last
    eventually heard 'create last'
    is "$(docker logs watch | paste -sd,)" \
        'ready,create new/,create new/draft,modify new/draft,close new/draft,from new/draft,moved to new/saved,delete new/saved,create own,modify own,close own,create last'
}

test_a_container_follows_a_bound_file_that_an_editor_replaces() {
    attach app
    echo old >settings
    defer rm settings
    defer docker rm -f bound
    docker run -d --name bound --init --network none -v "$PWD/settings:/settings" localhost/busybox sleep 600
    gives old docker exec bound cat /settings
    sed -i 's/old/newer/' settings
    gives newer docker exec bound cat /settings
    mv settings settings~
    fails_with "can't open" docker exec bound cat /settings
    echo 'newest of all' >settings
    rm settings~
    gives 'newest of all' docker exec bound cat /settings
}

test_a_running_container_never_reads_a_cut_off_file() {
    attach app
    local text=x read
    defer rm text
    echo $text >text
    coproc READER { docker run --rm -i --network none -v "$PWD:/app" localhost/busybox sh -c 'while read -r _; do cat /app/text; done'; }
    for _ in {1..60}; do
        echo >&"${READER[1]}"
        read -r read <&"${READER[0]}"
        is "$read" $text
        text+=xyz
        echo $text >text
    done
    local input=${READER[1]}
    exec {input}>&-
    ends_with 0 "$READER_PID"
}

test_random_operations_from_both_sides_give_what_a_plain_folder_does() {
    attach app
    local seed
    for seed in ${SEEDS:-1}; do
        mkdir "$WORK/plain-$seed" "dice-$seed"
        defer rm -r "dice-$seed"
        prints 'moves gave the same' .git/file-dice "$seed" 2000 "$WORK/plain-$seed" "dice-$seed" yard box -- .git/file-dice "dice-$seed"
    done
}

test_events_go_on_without_yardd_and_after_the_agent_has_restarted() {
    attach app
    mkdir quiet
    defer rm -r quiet
    root_box 'systemd-run --quiet --unit=watch sh -c "$PWD/.git/watch-events $PWD/quiet >$PWD/.git/heard"
        systemd-run --quiet sh -c "systemctl restart yard-agent; touch $PWD/.git/restarted"' || true
    eventually test -e .git/restarted
    eventually prints ready cat .git/heard
    defer root_box 'systemctl stop watch'
    defer yard up
    yard daemon stop
    touch quiet/file
    eventually prints 'create file' cat .git/heard
}

test_a_repo_that_was_cloned_again_is_noticed() {
    own_project again ''
    git add -A
    git commit -qm first
    up
    root_box 'systemd-run --quiet sh -c "until ! echo x >$PWD/written; do sleep 0.1; done; touch /run/refused"'
    eventually test -e written
    cd ..
    mv again old
    git clone -q old again
    cd again
    local told='was moved, deleted or made anew on the host'
    prints "$told" yard status
    fails_with "$told" yard verify
    fails_with "$told" box true
    fails_with "$told" docker run --rm -v "$PWD:/app" localhost/busybox true
    eventually docker run --rm --network none -v /run:/vm localhost/busybox test -e /vm/refused
    prints 'restarting the VM' yard up
    box 'touch new'
    [[ -e new && ! -e ../old/new ]]
}
