# shellcheck shell=bash
# What the recorder and the tests of earlier releases share. docs/testing.md explains both.

RECORDED=$ROOT/tests/releases

# The folders of the recorded releases.
releases() { find "$RECORDED" -mindepth 2 -maxdepth 2 -name options -printf '%h\n' | sort; }

# Replaces what belongs to this machine or this moment, and puts it back.
to_placeholders() {
    sed -e "s|$PATH|@PATH@|g; s|$YARD_CACHE|@CACHE@|g; s|$YARD_HOME|@STATE@|g; s|$PLACE|@PLACE@|g" \
        -e "s|$WORLD|@WORLD@|g; s|$ROOT|@ROOT@|g; s|$(cat /proc/sys/kernel/random/boot_id)|@BOOT@|g"
}
from_placeholders() {
    sed -e "s|@PATH@|$PATH|g; s|@CACHE@|$YARD_CACHE|g; s|@STATE@|$YARD_HOME|g; s|@PLACE@|$PLACE|g" \
        -e "s|@WORLD@|$WORLD|g; s|@ROOT@|$ROOT|g; s|@BOOT@|$(cat /proc/sys/kernel/random/boot_id)|g"
}

# Enters an empty $PLACE for projects, with a state folder, a home folder and a list of answers of
# its own. The names are short because yard moves its sockets elsewhere when their paths get long.
enter_new_place() {
    PLACE=$(mktemp -d "$SCRATCH/r.XXX")
    ANSWERS=$PLACE/answers
    export PLACE YARD_HOME=$PLACE/y HOME=$PLACE/home YARD_CPUS=1 YARD_MEMORY=1GiB
    mkdir "$HOME" "$YARD_HOME"
    : >"$ANSWERS"
    cd "$PLACE" || return
}

leave_place() {
    cd "$PLACE" && yard down --all && yard daemon stop
}

# enter NAME [CONFIG]: enters a git repository in $PLACE, making it first if need be.
enter() {
    [ -d "$PLACE/$1/.git" ] || git init -q "$PLACE/$1"
    cd "$PLACE/$1" || return
    [ $# -lt 2 ] || printf '%s\n' "$2" >yard.yaml
}

# keep_answer STEP STATUS: adds the JSON on standard input to $ANSWERS.
keep_answer() {
    local folder=${PWD##*/}
    [ "$PWD" != "$PLACE" ] || folder=outside
    jq -c --arg step "$folder: $1" --argjson status "$2" '{$step, $status, answer: .}' | to_placeholders >>"$ANSWERS"
}

# Each of these three runs a command and keeps its status, with its JSON, its lines, or nothing more.
json_of() {
    local status=0
    "$@" >"$PLACE/printed" || status=$?
    jq -s 'if length == 1 then .[0] else . end' "$PLACE/printed" | keep_answer "$*" "$status"
}
lines_of() {
    local status=0
    "$@" >"$PLACE/printed" || status=$?
    jq -Rn '{lines: [inputs]}' "$PLACE/printed" | keep_answer "$*" "$status"
}
status_of() {
    local status=0
    "$@" >/dev/null || status=$?
    keep_answer "$*" "$status" <<<null
}

# reply_to OPERATION [FIELDS]: sends a request as any client could, and keeps the line that ends the reply.
reply_to() {
    local request replies client line
    request=$(jq -cn --arg op "$1" --arg folder "$PWD" \
        "{version: 1, \$op, \$folder, settings: (env | {PATH, HOME, YARD_CACHE, YARD_CPUS, YARD_MEMORY, SSL_CERT_FILE})} + {${2:-}}")
    exec {replies}< <(exec socat -t 600 - "UNIX-CONNECT:$YARD_HOME/run/yardd.sock,shut-none" <<<"$request")
    client=$!
    while read -r -u "$replies" line; do
        [[ ! $line =~ \"type\":\ ?\"(result|error)\" ]] || break
    done
    kill "$client" 2>/dev/null || true
    exec {replies}<&-
    keep_answer "request $*" 0 <<<"${line:-null}"
}

# answers_match FILE: fails, naming each difference, unless $ANSWERS holds all that FILE does.
answers_match() {
    local differences
    [ -s "$1" ] || { echo "$1 holds no answers" >&2 && return 1; }
    differences=$(jq -rn --slurpfile recorded "$1" --slurpfile given "$ANSWERS" --arg kind "${1##*/}" -f "$RECORDED/compare.jq")
    [ -z "$differences" ] || { printf 'against %s:\n%s\n' "${1#"$ROOT/"}" "$differences" >&2 && return 1; }
}

# disk_from_header HEADER DISK: an empty qcow2 file that begins with a real one's header. qemu-img
# builds the tables that the header points to.
disk_from_header() {
    local table
    base64 -d "$1" >"$2"
    table=$(od -An --endian=big -t u8 -j 40 -N 8 "$2")
    truncate -s $((table + 65536)) "$2"
    qemu-img check -q -r all "json:{\"driver\": \"qcow2\", \"backing\": null, \"file\": {\"driver\": \"file\", \"filename\": \"$2\"}}" 2>/dev/null
}

# restore_state RELEASE_FOLDER: puts the state that the release stored into $YARD_HOME, and the
# projects' own files into $PLACE.
restore_state() {
    local path target
    while read -r path; do
        target=$PLACE/$path
        mkdir -p "${target%/*}"
        case $path in
        *.link) ln -s "$(from_placeholders <"$1/stored/$path")" "${target%.link}" ;;
        *.header) disk_from_header "$1/stored/$path" "${target%.header}" ;;
        */git-config) git init -q "${target%/*}" && cp "$1/stored/$path" "${target%/*}/.git/config" ;;
        *) from_placeholders <"$1/stored/$path" >"$target" ;;
        esac
    done < <(find "$1/stored" -type f -printf '%P\n' | sort)
}

# use_release PROGRAMS: puts a release on the PATH, and its own guest image into a new cache. It
# would push today's entries out of a shared one.
use_release() {
    export YARD_CACHE=$PLACE/cache PATH=$1:$PATH
    yard image import "$1/image.tar.zst" >/dev/null
}

# Lima and podman are played by the tests' stand-ins.
use_standins() {
    export PATH=$ROOT/tests/standins:$PATH
    mkdir -p "$HOME/standin"
    echo "$1" >"$HOME/standin/version"
}

# action_inputs FILE: a line for each input of the GitHub Action, with its default.
action_inputs() {
    awk '/^[a-z]/ { on = /^inputs:/ } on && /^  [a-z]/ { name = $1 } on && $1 == "default:" { sub(":", "", name); print name, $2 }' "$1"
}
