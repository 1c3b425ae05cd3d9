# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the guest's shell
# `yard run`, and snapshots.

set_up() {
    project app 'network: {mode: allowlist, allow: [site.test]}'
    echo original >file
    up
}

run() { yard run "${@:2}" -- sh -ec "$1"; }
last() { yard runs show last --json | pick "$1"; }
run_pid() { cut -d' ' -f1 "$YARD_HOME/run/m-$(last .id)/hypervisor.pid"; }
word() { box 'cat ~/word'; }
write_word() { box 'echo "$1" >~/word' "$1"; }
disk_files() { find "$YARD_HOME"/projects/*/disk1 -type f | wc -l; }
snapshots() { yard snapshot ls --json | jq -r 'map(.name) | join(" ")'; }

only_the_project_runs() {
    gives "m-$(status .project.id)" find "$YARD_HOME/run" -maxdepth 1 -name 'm-*' -printf %f
    gives '' find "$YARD_HOME/runs" -name '*.qcow2'
}

# The snapshot "one" has the word "first", and "two" has "second". Both have the volume "early".
with_snapshots() {
    running app
    local name pid
    [ "$(snapshots)" != 'one two' ] || return 0
    for name in $(snapshots); do yard snapshot rm "$name"; done
    write_word first
    docker volume create early
    pid=$(part_pid hypervisor)
    prints 'The repo is not part' yard snapshot save one
    write_word second
    yard snapshot save two
    gives "$pid" part_pid hypervisor
}

# After a failure, yardd would wait at the FIFO for ever, and the run's VM would stay.
unblock() {
    [ ! -p "$1" ] || { exec 8<>"$1" && rm "$1"; }
    eventually only_the_project_runs
}

# A FIFO in the place of the results' archive holds yardd, until the test opens its other end.
test_the_slow_end_of_a_run_is_shown_after_the_commands_own_output() {
    attach app
    mkfifo "$WORK/keys"
    local keys archive
    exec {keys}<>"$WORK/keys"
    YARD_PROGRESS=1 background run 'printf unfinished; read -r _' <"$WORK/keys" >"$WORK/said" 2>&1
    eventually grep unfinished "$WORK/said"
    archive=$YARD_HOME/runs/$(last .id)/vm/results.tar
    mkfifo "$archive"
    defer unblock "$archive"
    echo >&"$keys"
    eventually grep "Fetching the run's results" "$WORK/said"
    mv "$archive" "$WORK/held"
    tar -cf "$archive" -T /dev/null
    exec 8<>"$WORK/held"
    ends_with 0 $!
    has "$(grep -x -A 1 unfinished "$WORK/said")" "s] Fetching the run's results: 0KiB"
}

test_a_run_changes_nothing_and_leaves_a_record() {
    attach app
    write_word mine
    TOKEN=hush exits 3 run 'echo changed >>file; mkdir built; cat file; [ ! -e ~/word ]; podman run --rm -v "$PWD:/w" localhost/busybox ls -d /w/built
        curl -s site.test >/results/page; chmod 0 /results/page; ln -s /etc/passwd /results/link; curl -s other.test || exit 3' -e TOKEN
    has "$OUTPUT" $'original\nchanged\n/w/built'
    has "$OUTPUT" 'yard allow other.test'
    gives original cat file
    is "$(echo *)" 'file yard.yaml'
    only_the_project_runs
    gives exited last .outcome
    gives 3 last .status
    gives '["TOKEN"]' last .variables
    gives "$(status .isolation.tier)" last .isolation.tier
    gives '{"site.test":true,"other.test":false}' last '.egress | map({(.host): .allowed}) | add'
    yard runs export last >"$WORK/run.tar"
    is "$(tar -xOf "$WORK/run.tar" "$(last .id)/results/page")" 'hello from the world'
    has "$(tar -xOf "$WORK/run.tar" "$(last .id)/output")" changed
    lacks "$(tar -tf "$WORK/run.tar")" link
    file_lacks "$WORK/run.tar" hush
    local id
    id=$(last .id)
    prints 'the key that you gave' yard runs verify "$WORK/run.tar" --key "$(yard audit verify --json | pick .key)"
    is "$(yard audit --json | jq -r --arg id "$id" 'map(select(.run == $id) | .event) | join(" ")')" 'run-begin run-end'
    is "$(yard audit --json | pick '.[-1].digest')" "$(yard runs verify last --json | pick .digest)"
    prints "$id" yard runs ls --json
    yard runs rm last
    lacks "$(yard runs ls --json)" "$id"
}

# The same script runs in the VM and on a copy, and after the apply the two must be alike.
test_a_runs_changes_are_shown_applied_and_taken_back() {
    own_project changed 'network: {mode: none}'
    mkdir -p moved/deep over remade dropped
    local name
    for name in moved/{same,deep/inner} over/{same,lost} remade/{again,lost} dropped/{file,own.log} gone tool tracked.log; do
        echo "$name" >"$name"
    done
    seq 20 >both
    printf 'node_modules/\n*.log\n' >.gitignore
    git init -q
    git add . -f tracked.log
    git rm -q --cached dropped/own.log
    local script='rm -r over remade gone dropped/file; mv moved over; mkdir remade; echo new >remade/again
        chmod +x tool; ln -s /etc/passwd link; echo more >>tracked.log; sed -i 1s/.*/run/ both; echo odd >"-a b"'
    cp -a . "$WORK/wanted"
    (cd "$WORK/wanted" && sh -ec "$script")
    yard trust
    exits 3 run "$script; mkdir node_modules; truncate -s 300M node_modules/large; touch .git/new new.log; exit 3"
    sed -i '20s/.*/mine/' both "$WORK/wanted/both"
    cp -a . "$WORK/before"
    prints +more yard runs diff last
    gives tracked.log eval "yard runs diff last tracked.log --json | pick '.changes[].path'"
    yard runs apply last
    diff -r --no-dereference "$WORK/wanted" .
    [ -x tool ]
    yard runs verify last
    yard runs undo last
    diff -r --no-dereference "$WORK/before" .
    yard runs rm last
}

test_a_run_may_write_or_narrow_but_not_widen() {
    attach app
    exits 6 run 'touch written; touch .git/hooks/x || curl -s site.test' --write --network none
    has "$OUTPUT" 'Read-only file system'
    has "$OUTPUT" 'yard refused site.test'
    exits 1 yard runs diff last
    has "$OUTPUT" 'it had --write'
    rm written
    exits 125 run true --network public
    has "$OUTPUT" 'only narrow'
}

test_the_vm_goes_after_a_timeout_a_killed_cli_or_a_dead_daemon() {
    attach app
    exits 124 run 'exec busybox httpd -f -p 7090' --timeout 2s
    gives '{"kept":true,"paths":0}' last .changes
    only_the_project_runs
    local victim pid
    for victim in cli both; do
        background yard run -- sh -c 'busybox httpd -p 7090; echo ready; exec sleep 600' >"$WORK/$victim"
        eventually grep ready "$WORK/$victim"
        pid=$(run_pid)
        is_closed 7090
        is "$(yard ls --json | pick '.[].runs[] | select(.memory_used > 0) | .id')" "$(last .id)"
        has "$(yard ls | grep "^$(last .id) *running ")" "$PWD (yard run sh -c ...)"
        # Stopped first, so that it cannot see the CLI go.
        [ "$victim" = cli ] || { victim=$(daemon_pid) && kill -STOP "$victim"; }
        kill -9 $!
        [ "$victim" = cli ] || kill -9 "$victim"
        eventually is_gone "$pid"
        eventually prints "$([ "$victim" = cli ] && echo interrupted || echo abandoned)" last .outcome
        yard runs verify last
        only_the_project_runs
    done
}

test_results_past_the_cap_are_refused() {
    attach app
    exits 125 run 'truncate -s 300M /results/large large'
    has "$OUTPUT" 'larger than 256MiB'
    gives 'the files that it wrote are larger than 256MiB' last .changes.reason
    [ ! -e "$(last .folder)/changes" ]
    only_the_project_runs
}

test_a_snapshot_is_saved_live_and_put_back() {
    with_snapshots
    write_word third
    docker volume create late
    [ "$(yard snapshot ls --json | jq '.[1].bytes')" -lt $((8 << 20)) ]
    exits 2 yard snapshot save one
    has "$OUTPUT" already
    exits 2 yard snapshot restore one
    has "$OUTPUT" --force
    yard snapshot restore --force one
    is "$(word) $(docker volume ls -q)" 'first early'
    yard snapshot restore --force two
    is "$(word)" second
}

test_parallel_runs_start_on_copies_of_a_snapshot() {
    with_snapshots
    write_word own
    run 'cat ~/word; echo spoilt >~/word' --from one >"$WORK/a" &
    run 'cat ~/word; podman volume ls -q' --from one >"$WORK/b"
    wait $!
    gives first cat "$WORK/a"
    gives $'first\nearly' cat "$WORK/b"
    gives own word
}

test_an_interrupted_save_or_restore_loses_nothing() {
    with_snapshots
    write_word fourth
    mkdir "$WORK/slow"
    # Stands still once the new file is made, where the daemon is then killed.
    printf '#!/bin/sh\n%s "$@"\ncase "$*" in *" -u "*) touch %s/reached; exec sleep 600 ;; esac\n' "$(command -v qemu-img)" "$WORK" >"$WORK/slow/qemu-img"
    chmod +x "$WORK/slow/qemu-img"
    for action in 'save three' 'restore --force one'; do
        rm -f "$WORK/reached"
        # Work on a running VM uses the programs that the latest `yard up` would find.
        PATH=$WORK/slow:$PATH yard up
        # shellcheck disable=SC2086
        background yard snapshot $action
        eventually test -e "$WORK/reached"
        kill -9 "$(daemon_pid)"
        wait $! || true
        gives fourth word
        gives 'one two' snapshots
    done
}

test_removing_a_snapshot_keeps_those_above_it_and_frees_its_file() {
    with_snapshots
    write_word fifth
    yard snapshot rm one
    yard down
    # One for the snapshot that is left, and one for what has changed since.
    gives 2 disk_files
    gives fifth word
    yard snapshot restore --force two
    is "$(word) $(docker volume ls -q)" 'second early'
}
