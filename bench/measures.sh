# shellcheck shell=bash
# shellcheck disable=SC2154 # bench/run sets side, tool and round
# The measures that yard and Lima both have. bench/report.jq says what each name means.

# On the guest's own disk, so that loading the program is no work for the share.
GUEST_LOAD=/tmp/load
PUBLISHED_PORT=23456
# shellcheck disable=SC2034 # the server that bench/run starts, for the VM to reach
HOST_PORT=23457
# yard's guest gives unused memory back after up to 40 quiet seconds.
SETTLE_SECONDS=30
IDLE_SECONDS=15

record() {
    echo "$side $1: $2" >&3
    jq -cn --arg side "$side" --argjson round "$round" --arg measure "$1" --argjson value "$2" '$ARGS.named' >>"$SCRATCH/samples"
}

since() { awk -v start="$1" -v end="$EPOCHREALTIME" 'BEGIN { printf "%.6f", end - start }'; }

timed() {
    local measure=$1 start=$EPOCHREALTIME
    shift
    "$@" >&2
    record "$measure" "$(since "$start")"
}

# repeat COUNT COMMAND…
repeat() {
    local left
    for ((left = $1; left > 0; left--)); do "${@:2}"; done
}

retry() {
    local deadline=$((SECONDS + 120))
    until "$@"; do
        [ "$SECONDS" -lt "$deadline" ] || return 1
        sleep 0.02
    done
}

answers() { curl -fsS --unix-socket "$socket" http://d/_ping; }
engine() { podman --remote --url "unix://$socket" "$@"; }

started() {
    "$@"
    socket=$("${tool}_socket")
    retry answers
}

enter() {
    mkdir -p "$SCRATCH/$side-$1/.git"
    cd "$SCRATCH/$side-$1" || return
}

# Leaves the VM running.
measure_starts() {
    local start=$EPOCHREALTIME created
    started "${tool}_create" >&2
    created=$(since "$start")
    record new "$created"
    if [ "$tool" = lima ]; then
        # yard's data disk comes with this image, so importing it is not held against Lima.
        engine import --change 'ENV PATH=/bin' "$SCRATCH/busybox.tar" localhost/busybox >&2
    fi
    start=$EPOCHREALTIME
    read -r _ < <(engine run localhost/busybox echo output)
    record container "$(jq -n "$created + $(since "$start")")"
    wait $!
    timed stop "${tool}_stop"
    timed stopped started "${tool}_start"
}

measure_idleness() {
    local processes before
    sleep "$SETTLE_SECONDS"
    mapfile -t processes < <("${tool}_processes")
    before=$(cpu_seconds_of "${processes[@]}")
    sleep "$IDLE_SECONDS"
    record idle-cpu "$(jq -n "($(cpu_seconds_of "${processes[@]}") - $before) * 100 / $IDLE_SECONDS")"
    record memory "$(mebibytes_of "${processes[@]}")"
    echo "$side counted: $(ps -o comm= -p "${processes[*]}" | sort | xargs)" >&3
}

measure_commands() {
    timed shell "${tool}_shell" true
    timed list "${tool}_list"
    record ping "$("$LOAD" ping "$socket" 100)"
}

pour_in() { head -c "${MEBIBYTES}M" /dev/zero | engine exec -i load sh -c 'cat >/dev/null'; }
pour_out() { [ "$(engine exec load dd if=/dev/zero bs=1M count="$MEBIBYTES" | wc -c)" = $((MEBIBYTES << 20)) ]; }

measure_port() {
    record port-in "$("$LOAD" send "127.0.0.1:$PUBLISHED_PORT" "$MEBIBYTES")"
    record port-out "$("$LOAD" receive "127.0.0.1:$PUBLISHED_PORT" "$MEBIBYTES")"
}

measure_use() {
    measure_idleness
    repeat $((REPEATS * 4)) measure_commands
    cp "$LOAD" load
    engine run -d --name load -p "$PUBLISHED_PORT:$PUBLISHED_PORT" -v "$PWD/load:/load" localhost/busybox \
        /load serve "0.0.0.0:$PUBLISHED_PORT" >&2
    retry "$LOAD" send "127.0.0.1:$PUBLISHED_PORT" 1 >&2
    timed socket-in pour_in
    timed socket-out pour_out
}

# After measure_use, whose container it needs.
measure_ports_and_files() {
    repeat "$REPEATS" measure_port
    "${tool}_shell" cp "$PWD/load" "$GUEST_LOAD"
    record files "$("${tool}_shell" "$GUEST_LOAD" files "$PWD/many" "$FILES")"
}
