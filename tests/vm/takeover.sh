# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the guest's shell
# The first release starts a VM, and today's yardd takes it over. The VM goes through its life only
# once, so each stage asks for the one before it, and a test that runs alone passes through them all.

# shellcheck source=tests/releases/steps.sh
. "$ROOT/tests/releases/steps.sh"
RELEASE=d810583
# With the tests' own number of CPUs, today's yard finds its template in the cache.
cpus=$YARD_CPUS
enter_new_place
YARD_CPUS=$cpus

old_programs() { RELEASES=$FIXTURES/releases "$RECORDED/build" "$RELEASE"; }
old_yard() { "$(cat "$WORK/old-programs")/yard" "$@"; }
program_of_daemon() { readlink "/proc/$(daemon_pid)/exe"; }
note() { box 'cat ~/note'; }
reaches() { is "$(box 'curl -fsS --max-time 30 "$1"' "$1")" 'hello from the world'; }
is_refused() { fails_with "yard refused $1" box 'curl -fsS --max-time 30 "$1"' "$1"; }
serves_the_repo() { is "$(fetch "http://127.0.0.1:$PUBLISHED_PORT/")" 'from the repo'; }

stock_the_old_engine() {
    has "$(box 'podman --version')" ' 5.4.'
    box 'podman network create kept
        podman run --name writer --network kept -v kept:/v localhost/busybox sh -c "echo volume >/v/word; echo layer >/word; echo said"
        podman commit --quiet writer localhost/kept'
}

has_the_old_engines_data() {
    box 'dpkg --compare-versions "$(podman --version | cut -d" " -f3)" ge 5.8'
    is "$(box 'docker run --rm --network kept -v kept:/v localhost/kept cat /word /v/word')" $'layer\nvolume'
    is "$(box 'docker logs writer')" said
}

set_up() {
    old_programs >"$WORK/old-programs"
    use_release "$(cat "$WORK/old-programs")"
    start_the_vm stock_the_old_engine
    is "$(program_of_daemon)" "$(cat "$WORK/old-programs")/yardd"
    part_pid hypervisor >"$WORK/hypervisor"
    yard daemon stop
}

enter_the_project() {
    enter app
    local exports
    exports=$(yard env)
    eval "$exports"
}

take_over() {
    enter_the_project
    lacks "$(program_of_daemon)" "$(cat "$WORK/old-programs")"
    eventually state_is running
    is "$(part_pid hypervisor)" "$(cat "$WORK/hypervisor")"
    is "$(note)" later
    is "$(docker ps --format '{{.Names}}')" web
    is "$(docker run --rm localhost/busybox echo hello)" hello
    eventually serves_the_repo
}

compare_answers() {
    once take_over
    enter app
    steps_with_a_running_vm
    answers_match "$RECORDED/$RELEASE/running.jsonl"
    : >"$ANSWERS"
    steps_with_runs
    answers_match "$RECORDED/$RELEASE/runs.jsonl"
}

change_the_policy() {
    once compare_answers
    enter app
    reaches site.test
    reaches other.test
    is_refused elsewhere.test
    is_refused b.wild.test
    yard allow b.wild.test
    reaches b.wild.test
    yard deny site.test
    is_refused site.test
    is "$(yard net --json | jq -c '[.destinations[] | select(.host == "b.wild.test") | .allowed] | unique')" '[false,true]'
}

use_the_old_cli() {
    once change_the_policy
    enter app
    local daemon
    daemon=$(daemon_pid)
    is "$(old_yard up --json | jq -r .state)" running
    is "$(old_yard status --json | jq -r .state)" running
    is "$(echo piped | old_yard box -- cat)" piped
    exits 7 old_yard box -- sh -c 'exit 7'
    old_yard cp box:note "$PLACE/note"
    is "$(cat "$PLACE/note")" later
    old_yard allow c.wild.test
    reaches c.wild.test
    has "$(old_yard net)" c.wild.test
    has "$(old_yard ports)" "$PUBLISHED_PORT"
    has "$(old_yard runs ls)" 'status 3'
    exits 3 old_yard run -- sh -c 'exit 3'
    is "$(daemon_pid) $(part_pid hypervisor)" "$daemon $(cat "$WORK/hypervisor")"
}

stop_and_start() {
    once use_the_old_cli
    enter_the_project
    box 'echo last >~/note'
    exits 0 yard down
    [[ $OUTPUT != *'by force'* ]] || fail "the old guest did not stop by itself: $OUTPUT"
    is_gone "$(cat "$WORK/hypervisor")"
    is_closed "$PUBLISHED_PORT"
    yard up
    is "$(note)" last
    has_the_old_engines_data
    docker start web
    eventually serves_the_repo
    reaches other.test
    is_refused elsewhere.test
}

restore_the_snapshots() {
    once stop_and_start
    enter app
    yard snapshot restore --force first
    is "$(note)" saved
    has_the_old_engines_data
    yard snapshot restore --force second
    is "$(note)" later
}

test_the_new_daemon_takes_over_the_same_vm_with_its_box_engine_and_port() { once take_over; }
test_every_answer_about_a_running_vm_or_a_run_keeps_its_fields() { once compare_answers; }
test_the_old_policy_holds_and_can_be_changed() { once change_the_policy; }
test_the_old_cli_works_with_the_new_daemon() { once use_the_old_cli; }
test_the_vm_stops_and_starts_afresh_on_the_old_data() { once stop_and_start; }
test_snapshots_from_before_and_after_the_takeover_are_restored() { once restore_the_snapshots; }
