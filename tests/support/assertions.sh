# shellcheck shell=bash
# Assertions. Each one also fails when it is used in a way that could never fail.

fail() {
    echo "$*" >&2
    return 1
}

# misused USAGE: ends the test even from within a condition, where a false answer might pass.
misused() {
    echo "usage: $1" | tee -a "$WORK/misuses" >&2
    exit 1
}

# Names the command, and the lines of the test file that led to it.
note_failure() {
    local i lines=
    for ((i = 1; i < ${#BASH_SOURCE[@]}; i++)); do
        [[ ${BASH_SOURCE[i]} = */tests/support/* ]] || lines+=" ${BASH_SOURCE[i]##*/}:${BASH_LINENO[i - 1]}"
    done
    echo "failed at$lines: $BASH_COMMAND" >>"$FAILURES"
}

# Runs a command in a subshell that ends at its first failure, and leaves the status in $STATUS.
#
# `set -e` misses a failure in `is "$(command)" ''`, because only the status of `is` counts. The ERR
# trap does run in the substitution, so it notes the failure in a file. Bash turns both off within a
# condition, which is why the status is not returned: never put `if`, `||` or `!` around this.
strictly() {
    local - FAILURES usual_trap
    FAILURES=$WORK/.failures.$BASHPID.${#FUNCNAME[@]}
    usual_trap=$(trap -p ERR)
    : >"$FAILURES"
    set +e
    trap - ERR
    (
        set -eEo pipefail
        shopt -s inherit_errexit
        trap note_failure ERR
        # shellcheck disable=SC2030,SC2034 # `defer` fills it
        DEFERRED=()
        "$@"
    )
    STATUS=$?
    FAILED_AT=$(<"$FAILURES")
    [ "$STATUS" != 0 ] || [ -z "$FAILED_AT" ] || STATUS=1
    eval "$usual_trap"
}

# Like `strictly`, and leaves all that the command printed in $OUTPUT.
capture() {
    local file=$WORK/.output.$BASHPID.${#FUNCNAME[@]}
    [ -n "$(type -t "${1:-}")" ] || misused "there is no command <${1:-}>"
    # What an earlier command left running may still write to the old file.
    [ ! -e "$file" ] || /bin/rm "$file"
    strictly "$@" >>"$file" 2>&1
    OUTPUT=$(<"$file")
}

is() {
    [ $# = 2 ] || misused 'is ACTUAL EXPECTED'
    [ "$1" = "$2" ] || fail "expected <$2>, got <$1>"
}

differs() {
    [[ $# = 2 && -n $1 && -n $2 ]] || misused 'differs ONE OTHER, of which neither is empty'
    [ "$1" != "$2" ] || fail "expected anything but <$2>"
}

has() {
    [[ $# = 2 && -n $2 ]] || misused 'has TEXT PART, with a PART that is not empty'
    [[ $1 == *"$2"* ]] || fail "expected <$2> in <$1>"
}

# An empty text lacks everything, and usually means that the wrong thing was read.
lacks() {
    [[ $# = 2 && -n $1 && -n $2 ]] || misused 'lacks TEXT PART, of which neither is empty'
    [[ $1 != *"$2"* ]] || fail "did not expect <$2> in <$1>"
}

# lacks_message TEXT WORDS: as `lacks`, for one of yard's own messages. It fails once that is reworded.
lacks_message() {
    grep -qF -e "$2" "$ROOT"/build/{yard,yardd} || misused "lacks_message TEXT WORDS, but yard never says <$2>"
    lacks "$@"
}

# file_lacks PATH PART: the file, or every file in the folder, can be read and does not hold PART.
file_lacks() {
    [[ $# = 2 && -n $2 ]] || misused 'file_lacks PATH PART'
    exits 1 grep -rF -m 1 -e "$2" "$1"
}

# exits STATUS COMMAND…, leaving all that it printed in $OUTPUT.
exits() {
    [[ ${1:-} =~ ^[0-9]+$ ]] || misused 'exits STATUS COMMAND…'
    capture "${@:2}"
    [ "$STATUS" = "$1" ] || fail "expected status $1, got $STATUS from ${*:2}: $OUTPUT"
}

# fails_with REASON COMMAND…: the command fails, and prints the reason. It is all in $OUTPUT.
fails_with() {
    [[ $# -ge 2 && -n $1 ]] || misused 'fails_with REASON COMMAND…'
    capture "${@:2}"
    [ "$STATUS" != 0 ] || fail "expected a failure from ${*:2}: $OUTPUT" || return
    has "$OUTPUT" "$1"
}

# prints PART COMMAND…: the command succeeds, and PART is among what it prints.
prints() {
    exits 0 "${@:2}" || return
    has "$OUTPUT" "$1"
}

# gives TEXT COMMAND…: the command succeeds, and its standard output is exactly TEXT.
gives() {
    [ $# -ge 2 ] || misused 'gives TEXT COMMAND…'
    local text
    text=$("${@:2}")
    # shellcheck disable=SC2181 # a condition would let the command go on after a failure
    [ $? = 0 ] && is "$text" "$1"
}

# eventually COMMAND…: tries until it succeeds. The deadline is only there to end a broken test.
eventually() {
    local began=$SECONDS OUTPUT
    while :; do
        capture "$@"
        [ "$STATUS" != 0 ] || return 0
        [ ! -s "$WORK/misuses" ] || exit 1
        [ $((SECONDS - began)) -lt "${PATIENCE:-90}" ] || fail "never true: $*: $OUTPUT" || return
        # A long wait is for a VM, which needs the CPU more than the next try does.
        if [ $((SECONDS - began)) -lt 3 ]; then sleep 0.1; else sleep 0.3; fi
    done
}
