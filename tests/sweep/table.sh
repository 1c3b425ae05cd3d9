# shellcheck shell=bash
# What a group is written with. Each kind of table reads rows from standard input: a name, spaces,
# and a probe. A row's result is what the probe prints, on one line, and then its status if it fails.
#
# A name is a Compose key, a Dockerfile instruction or a verb. A variant follows it after a colon.

export IMAGE=localhost/busybox

report() {
    local text=${2//$'\r'/}
    text=$(tr -s ' \t\n' ' ' <<<"$text")
    text=${text# }
    echo "$1 ${text% }" | sed 's/ $//' >&3
}

# write PATH: makes an input from standard input.
write() { mkdir -p "$(dirname "$1")" && cat >"$1"; }

# prepare COMMAND…: a step that rows depend on. If it fails, they will, so it only says why.
prepare() {
    local said
    said=$(timeout -k 5 900 "$@" 2>&1 </dev/null 3>&-) || printf 'Could not prepare with %s:\n%s\n' "$*" "$(tail -n 4 <<<"$said")"
}

# Each probe is a bash command on the client's side.
on_host() {
    local row probe text
    while read -r row probe; do
        text=$(timeout -k 5 400 bash -o pipefail -c "$probe" 2>"$MESSAGES/$row" </dev/null 3>&-) || text+=" [exit $?]"
        report "$row" "$text"
    done
}

# in_json COMMAND…: each probe is a jq filter for what the command prints.
in_json() {
    local row probe json text
    json=$("$@" </dev/null)
    while read -r row probe; do
        text=$(jq -crS "$probe" <<<"$json" 2>"$MESSAGES/$row") || text+=" [exit $?]"
        report "$row" "$text"
    done
}

# in_inspect NAME: each probe is a jq filter for an object's description.
in_inspect() { in_json docker inspect --format '{{json .}}' "$1"; }

# in_shell COMMAND…: the command starts a shell in a container, which runs all the probes, since
# containers are slow to start. They can use the functions of probes.sh.
in_shell() {
    local row probe text script
    script=$(<"$SWEEP/probes.sh")
    while read -r row probe; do
        script+=$'\n'"echo $row \$( ($probe) 2>/dev/null </dev/null || echo '[failed]')"
    done
    while read -r row text; do
        report "$row" "$text"
    done < <(timeout -k 5 400 "$@" -fc "$script" </dev/null 3>&-)
}

in_container() { in_shell docker exec "$1" sh; }
in_image() { in_shell docker run --rm --pull never --network none --entrypoint sh "$1"; }

# The rest are for the probes of on_host.

# soon COMMAND…: repeats a command until it succeeds, and prints what it then did.
soon() {
    local text deadline=$((SECONDS + ${SWEEP_PATIENCE:-60}))
    until text=$("$@"); do
        [ "$SECONDS" -lt "$deadline" ] || return 1
        sleep 0.3
    done
    echo "$text"
}

# field NAME FILTER: a part of an object's description.
field() { docker inspect "$1" | jq -crS ".[0] | $2"; }

# becomes NAME FILTER VALUE: waits for a field to have a value, and prints the one that it has.
becomes() {
    soon field_is "$@" >/dev/null
    field "$1" "$2"
}
field_is() { [ "$(field "$1" "$2")" = "$3" ]; }

# alone OPTION… -- SCRIPT: runs a script in a new container with no network.
alone() { docker run --rm --network none "${@:1:$#-2}" "$IMAGE" sh -c "$(<"$SWEEP/probes.sh")"$'\n'"${*: -1}"; }

# service KEYS SCRIPT: runs a script in a service that has those keys, which are in YAML's flow style.
service() {
    echo "services: {one: {image: $IMAGE, network_mode: none, $1}}" >one.yaml
    docker compose -f one.yaml run --rm -T one sh -c "$(<"$SWEEP/probes.sh")"$'\n'"$2"
}

# built LINES [OPTION…]: builds the lines after a FROM, and prints the file /out that they make.
built() {
    printf 'FROM %s AS work\n%b\nFROM scratch\nCOPY --from=work /out /out\n' "$IMAGE" "$1" >Dockerfile.row
    docker build -f Dockerfile.row -o - "${@:2}" . | tar -xO out
}

# complaint LINES PATTERN: a build of the lines must fail, in words that match.
complaint() {
    local said
    if said=$(built "$1" 2>&1); then
        echo built
    elif grep -iE '^(#[0-9]+ )?error' <<<"$said" | grep -iE "$2" >&2; then
        echo explained
    else
        echo "$said" >&2
    fi
}

get() { curl -fsS --max-time 20 "$@"; }

export -f soon field becomes field_is alone service built complaint get
