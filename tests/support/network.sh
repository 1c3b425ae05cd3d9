# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the guest's shell
# For tests of the traffic of a running project named "app".

# with_config CONFIG: enters the project, whose running VM then has that policy.
with_config() {
    attach app
    [ "$(<yard.yaml)" = "$1" ] || configure "$1"
}

get() { box 'curl -fsS --max-time 30 "$@"' "$@"; }
reaches() { gives 'hello from the world' get "$@"; }

# A script that prints "ping" if the server at PROTOCOL/HOST/PORT echoes.
TALK='exec 3<>"/dev/$1" && echo ping >&3 && timeout 20 head -c 4 <&3'
talk() { yard box -- bash -c "$TALK" bash "$1"; }

# refusals HOST REASON: how often yard has refused that host for that reason.
refusals() {
    yard net --json | jq --arg host "$1" --arg reason "$2" \
        '[.destinations[] | select(.host == $host and (.allowed | not) and (.reason | contains($reason))) | .count] | add // 0'
}

refusals_exceed() { [ "$(refusals "$2" "$3")" -gt "$1" ]; }

# is_refused REASON URL [CURL_OPTION…]: the host can fetch it, the VM cannot, and yard logs why.
is_refused() {
    local host=${2#https://} before
    host=${host%%[:/]*}
    fetch --noproxy '*' --cacert "$SSL_CERT_FILE" "${2/host.yard.internal/localhost}" "${@:3}"
    before=$(refusals "$host" "$1")
    fails_with 'curl: (' get "${@:2}"
    # That status would mean that curl hung until its own time-out.
    lacks "$OUTPUT" '(28)'
    eventually refusals_exceed "$before" "$host" "$1"
}

grants() { yard net --json | pick .grants; }

# A grant replaces the one before it for the same rule, and these run out at once.
forget_grants() {
    yard allow --for 1s "$@"
    eventually gives '[]' grants
}
