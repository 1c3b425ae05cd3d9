# shellcheck shell=bash
# The steps that many tests take. docs/testing.md explains how to use them.

# shellcheck source=tests/support/assertions.sh
. "$ROOT/tests/support/assertions.sh"

# once FUNCTION [ARGUMENT…]: makes what several tests need, for whichever of them comes first.
once() {
    local mark=$WORK/.once.${*//\//-}
    [ ! -e "$mark" ] || return 0
    "$@"
    : >"$mark"
}

# defer COMMAND…: runs when the test ends, however it ends, in the folder that is current now.
# The last to be deferred runs first. If one fails, so does the test.
# shellcheck disable=SC2031 # each subshell of `strictly` has a list of its own
defer() {
    DEFERRED+=("cd ${PWD@Q}; ${*@Q}")
    trap end_test EXIT
}

# Runs a command in the background until the test ends. Its pid is in $!.
background() {
    if [ "$(type -t "$1")" = function ]; then
        (trap - ERR && "$@") <&0 &
    else
        "$@" <&0 &
    fi
    trap end_test EXIT
}

# Prints a pid and those of its descendants.
process_tree() {
    local child
    echo "$1"
    for child in $(ps -o pid= --ppid "$1" || true); do process_tree "$child"; done
}

# It waits, so that the next test finds their ports free.
stop_background() {
    local job pid pids=() deadline=$((SECONDS + 10))
    for job in $(jobs -p); do
        is_gone "$job" || mapfile -t -O ${#pids[@]} pids < <(process_tree "$job")
    done
    [ ${#pids[@]} = 0 ] || kill "${pids[@]}" 2>/dev/null || true
    for pid in "${pids[@]}"; do
        until is_gone "$pid"; do
            [ "$SECONDS" -lt "$deadline" ] || kill -9 "$pid" 2>/dev/null || true
            sleep 0.02
        done
    done
}

end_test() {
    local result=$? i
    stop_background
    for ((i = ${#DEFERRED[@]} - 1; i >= 0; i--)); do
        strictly eval "${DEFERRED[i]}"
        [ "$STATUS" != 0 ] || continue
        echo "a deferred command failed: ${DEFERRED[i]}" >&2
        result=1
    done
    exit "$result"
}

# ends_with STATUS PID: waits for a command that runs in the background.
ends_with() {
    local result=0
    wait "$2" || result=$?
    [ "$result" = "$1" ] || fail "expected status $1 from the command in the background, got $result"
}

# project NAME [CONFIG]: enters a git repository, making it first if need be.
project() {
    [ -d "$WORK/$1/.git" ] || git init -q "$WORK/$1"
    cd "$WORK/$1" || return
    [ $# -lt 2 ] || printf '%s\n' "$2" >yard.yaml
}

# own_project NAME [CONFIG]: a project for this test alone, whose VM is removed afterwards.
own_project() {
    project "$@"
    defer yard rm --force
}

up() {
    local exports
    exports=$(yard up "$@") || return
    eval "$exports"
}

# attach NAME: enters a project, and points docker and podman at it. It starts no VM.
attach() {
    local exports
    project "$1"
    exports=$(yard env) || return
    eval "$exports"
}

# running NAME [OPTION…]: as `attach`, and starts the VM if it does not run.
running() {
    project "$1"
    up "${@:2}"
}

configure() {
    printf '%s\n' "$1" >yard.yaml
    yard trust
}

# configure_for_test CONFIG: the present config is put back when the test ends.
configure_for_test() {
    local before=
    [ ! -e yard.yaml ] || before=$(<yard.yaml)
    defer configure "$before"
    configure "$1"
}

# pick JQ_FILTER: reads JSON. A mistyped field gives null, so that is an error.
pick() { jq -ncr "[input | $1] | if . == [] or any(. == null) then error(\"there is no such field\") else .[] end"; }

status() { yard status --json | pick "$1"; }
state_is() { gives "$1" status .state; }
box() { yard box -- sh -ec "$1" sh "${@:2}"; }
root_box() { yard box --root -- sh -ec "$1" sh "${@:2}"; }
engine() { curl -sS --unix-socket "${DOCKER_HOST#unix://}" "${@:2}" "http://d$1"; }
fetch() { curl -fsS --max-time 30 "$@"; }

# host_id_of ID: the subordinate id that owns, on the host, the files of a container's user.
host_id_of() { echo $(($(cut -d: -f2 /etc/subuid) + $1 - 1)); }

daemon_pid() { yard daemon status --json | pick .pid; }

kill_daemon() {
    local pid
    pid=$(daemon_pid)
    kill -9 "$pid"
    eventually is_gone "$pid"
    # Its last threads may still hold the socket.
    eventually fails_with 'Connection refused' socat -u /dev/null "UNIX-CONNECT:$YARD_HOME/run/yardd.sock"
}

# Empties the VM's log, so that what a test then finds there is its own doing.
clear_log() { : >"$YARD_HOME/projects/$(status .project.id)/yard.log"; }

# How many VMs have a folder, builder VMs included.
vm_count() { find "$YARD_HOME/run" -maxdepth 1 -name '[mw]-*' | wc -l; }

# part_pid hypervisor|file_server
part_pid() {
    local id
    id=$(status .project.id) || return
    cut -d' ' -f1 "$YARD_HOME/run/m-$id/$1.pid"
}

is_gone() {
    [[ ${1:-} =~ ^[0-9]+$ ]] || misused "is_gone PID, not <${1:-}>"
    ! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

# shellcheck disable=SC2012 # unlike find, ls does not mind a descriptor that closes meanwhile
descriptors() { ls -U "/proc/$1/fd" | wc -l; }

listeners() { ss -Hltn "sport = :$1"; }
listens() { prints LISTEN listeners "$1"; }
is_closed() { gives '' listeners "$1"; }
