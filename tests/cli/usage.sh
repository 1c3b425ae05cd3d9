# shellcheck shell=bash
# The command line, the daemon's socket, and how projects are found.
# Starts no VM.

set_up() { yard ls; }

verbs() { yard --help | sed -n '/^Verbs:/,/^$/s/^  \([a-z-]*\) .*/\1/p'; }
options_of() { yard "$1" --help | { grep -o ' --[a-z][a-z-]*' || true; }; }

# Whole words only, or --for would be found in --force.
has_word() { grep -qE -e "(^|[^a-z-])$2(\$|[^a-z-])" <<<"$1" || fail "expected the word <$2> in <${1:0:500}>"; }

ask_daemon() { socat -s -t 30 - "UNIX-CONNECT:$YARD_HOME/run/yardd.sock" 2>/dev/null || true; }

test_help_and_the_manual_have_every_verb_and_option() {
    local verb option manual
    manual=$(mandoc -T ascii "$ROOT/man/yard.1" | sed 's/.\x08//g')
    has_word "$(verbs)" ssh-config
    has_word "$(options_of up)" --dry-run
    for verb in $(verbs); do
        grep -qE "^ {5}$verb( |$)" <<<"$manual" || fail "yard(1) lacks $verb"
        for option in $(options_of "$verb"); do
            has_word "$manual" "$option"
        done
    done
    has "$(yard --version)" 'yard 0.'
}

complete_in_bash() {
    # shellcheck disable=SC2016
    bash -c 'eval "$(yard completion bash)"; COMP_WORDS=(yard "$@") COMP_CWORD=$#; _yard yard "${*: -1}"; echo "${COMPREPLY[@]}"' bash "$@"
}
complete_in_fish() { fish --no-config -c "yard completion fish | source; complete -C 'yard $*'" | cut -f1 | xargs; }
# zsh completes only in its line editor, so its two ways of offering words are made to print.
complete_in_zsh() {
    # shellcheck disable=SC2016
    zsh -fc 'compdef() {}; _files() {}; compadd() { print -- ${(P)2} }; _describe() { print ${${(P)2}%%:*} }
        eval "$(yard completion zsh)"; words=(yard "$@") PREFIX=$@[-1]; CURRENT=$#words; _yard' zsh "$@"
}

test_completion_has_every_verb_and_option() {
    local shell verb option offered offered_verbs
    for shell in bash zsh fish; do
        offered_verbs=$("complete_in_$shell" '')
        for verb in $(verbs); do
            has_word "$offered_verbs" "$verb"
            offered=$("complete_in_$shell" "$verb" --)
            for option in $(options_of "$verb"); do
                has_word "$offered" "$option"
            done
        done
        has "$("complete_in_$shell" -C . snapshot re)" restore
    done
}

test_schema_describes_the_config() {
    is "$(yard schema | pick '.properties.network.properties.mode.anyOf[0].enum | index("allowlist") != null')" true
}

test_bad_usage_is_status_2_with_advice() {
    exits 2 yard stauts
    has "$OUTPUT" 'yard status'
    exits 2 yard status --frobnicate
    has "$OUTPUT" --frobnicate
    exits 2 yard down now
    has "$OUTPUT" '"now"'
    exits 2 yard allow
    has "$OUTPUT" HOST
    exits 2 yard net --follow --suggest
    has "$OUTPUT" 'not both'
    project misused
    yard init
    exits 2 yard env --format csh
    has "$OUTPUT" csh
    exits 125 yard box -e 'no name' true
    has "$OUTPUT" '"no name"'
}

test_a_failed_up_exports_a_dead_socket_and_fails() {
    mkdir nowhere
    cd nowhere
    exits 2 yard up
    has "$OUTPUT" 'yard init'
    export DOCKER_HOST=unix:///somewhere/else
    local exports
    exports=$(yard up || true)
    exits 1 eval "$exports"
    eval "$exports" || true
    has "$DOCKER_HOST" /dev/null/
}

test_home_and_state_folders_are_no_projects() {
    mkdir "$HOME/.git"
    exits 2 yard -C "$HOME" up
    has "$OUTPUT" 'your home folder'
    rmdir "$HOME/.git"
    exits 2 yard -C / init
    has "$OUTPUT" 'cannot be shared'
    project dotfiles
    touch settings
    ln -s "$PWD/settings" "$YARD_HOME/config.yaml"
    exits 2 yard up
    rm "$YARD_HOME/config.yaml"
    has "$OUTPUT" 'your config.yaml'
    project mounts "mounts: [{location: $YARD_HOME/projects}]"
    exits 2 yard trust
    has "$OUTPUT" "yard's records"
}

test_twenty_clients_at_once_start_one_daemon() {
    yard daemon stop
    exits 1 yard daemon status
    : >"$YARD_HOME/yardd.log"
    local pids=() pid
    for _ in {1..20}; do
        yard ls &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
    is "$(grep -c serves "$YARD_HOME/yardd.log")" 1
    is "$(stat -c %a "$YARD_HOME/run" "$YARD_HOME/run/yardd.sock" | xargs)" '700 600'
    exits 1 yardd
    has "$OUTPUT" 'another yardd'
}

test_the_daemon_runs_in_the_foreground() {
    yard daemon stop
    background yardd
    eventually yard daemon status
    is "$(daemon_pid)" $!
}

suspend_daemon() {
    SUSPENDED=$(daemon_pid)
    defer resume_daemon
    kill -STOP "$SUSPENDED"
}
resume_daemon() { is_gone "$SUSPENDED" || kill -CONT "$SUSPENDED"; }

test_every_verb_says_that_the_daemon_is_suspended() {
    project paused
    yard init
    local command pids=() pid
    suspend_daemon
    for command in status ls up restart down env verify doctor trust init net ports logs events ssh-config \
        'allow site.test' 'deny site.test' 'snapshot ls' 'runs ls' 'image ls' 'cp box:a b' 'adopt 0' 'rm --force' 'daemon status'; do
        # shellcheck disable=SC2086 # it is several words
        { exits 1 yard $command && has "$OUTPUT" "yardd (pid $SUSPENDED) is suspended"; } &
        pids+=($!)
    done
    for command in box run; do
        { exits 125 yard "$command" true && has "$OUTPUT" "kill -CONT $SUSPENDED"; } &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
    # None of those requests was left waiting for it.
    resume_daemon
    state_is stopped
    is "$(yard net --json | pick '.grants | length')" 0
}

test_a_suspended_daemon_can_be_stopped() {
    yard ls
    suspend_daemon
    yard daemon stop
    is_gone "$SUSPENDED"
}

test_a_subscriber_is_told_of_a_suspended_daemon_and_waits() {
    project followed
    yard init
    background yard events >"$WORK/events" 2>&1
    eventually grep Waiting "$WORK/events"
    suspend_daemon
    eventually grep 'is suspended' "$WORK/events"
    resume_daemon
    yard deny site.test
    eventually grep policy "$WORK/events"
}

test_bad_requests_get_errors_and_the_daemon_goes_on() {
    yard ls
    has "$(echo 'not json' | ask_daemon)" '"code":"protocol"'
    has "$(echo '{"version":99,"op":"ls"}' | ask_daemon)" 'speaks version 1'
    has "$(echo '{"version":1,"op":"dance"}' | ask_daemon)" 'does not know'
    has "$(head -c 1100000 /dev/zero | tr '\0' x | ask_daemon)" 'longer than'
    has "$(echo '{"version":1,"op":"daemon"}' | ask_daemon)" "\"pid\":$(daemon_pid)"
}

test_a_long_or_odd_state_folder_gets_a_short_socket() {
    YARD_HOME="$WORK/$(printf 'long %%$%.0s' {1..30})"
    project long
    yard init
    eval "$(yard env)"
    yard daemon stop
    [[ $DOCKER_HOST =~ ^unix:///tmp/yard-[0-9]+/[0-9a-f]+/[0-9a-f]+/podman.sock$ ]]
    is "$DOCKER_CONFIG" "$(echo "$YARD_HOME"/projects/*/logins)"
    rm "$(dirname "$(dirname "${DOCKER_HOST#unix://}")")"
}

test_marks_planted_in_a_subfolder_make_no_project() {
    project outer
    yard init
    mkdir -p sub/.git && echo 'network: {mode: open}' >sub/yard.yaml
    is "$(yard -C sub status --json | jq -r .project.path)" "$WORK/outer"
    yard -C sub init
    is "$(yard -C sub status --json | jq -r .project.path)" "$WORK/outer/sub"
}

test_env_has_each_format() {
    project formats
    yard init
    has "$(yard env --format fish)" 'set -gx DOCKER_HOST unix://'
    has "$(yard env --format github)" $'\nDOCKER_HOST=unix://'
    is "$(yard env --json | jq -r .CONTAINER_HOST)" "unix://$(status .socket)"
    has "$(DOCKER_CONTEXT=desktop yard env)" 'unset DOCKER_CONTEXT'
}

test_a_damaged_record_loses_nothing() {
    project damaged
    yard init
    local id
    id=$(status .project.id)
    ls "$YARD_HOME/projects/$id/project.json"
    echo '{"vers' >"$YARD_HOME/projects/$id/project.json"
    is "$(status .project.id)" "$id"
}

test_rm_needs_force_without_a_terminal() {
    project doomed
    yard init
    exits 2 yard rm
    has "$OUTPUT" --force
    state_is stopped
    yard rm --force
    state_is absent
    [ -e yard.yaml ]
}
