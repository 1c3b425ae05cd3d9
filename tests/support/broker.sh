# shellcheck shell=bash
# The broker without a VM. Clients on the host play the guest, through build/asan/broker-port.

# shellcheck source=tests/support/api.sh
. "$ROOT/tests/support/api.sh"

PROXY=http://127.0.0.1:9300
# shellcheck disable=SC2034 # For the tests.
LISTED='mode: allowlist, allow: ["*.wild.test:6080,6443", "other.test:6443", "elsewhere.test:80"]'
# shellcheck disable=SC2034 # For the tests.
VERSIONS=(--http1.1 --http2)

after_each() {
    exits 1 grep -sE -A 30 'Sanitizer|runtime error:|yard-egress (broke|was|ended)' "$WORK/errors" /dev/null
    : >"$WORK/errors"
    : >"$SERVER/seen"
}

tear_down() {
    api_stop
    yard daemon stop
}

# guest CONFIG: enters a project with that config, whose egress runs until the test ends.
guest() {
    project app "$1"
    rm -f generation
    background "$ROOT/build/asan/broker-port" "${PROXY##*:}" >"$WORK/net" 2>>"$WORK/errors"
    echo $! >"$WORK/guest.pid"
    eventually test -e generation
}

# reconfigure CONFIG: it is in force when this returns.
reconfigure() {
    local next=$(($(<generation) + 1))
    project app "$1"
    kill -USR1 "$(<"$WORK/guest.pid")"
    eventually gives $next cat generation
}

# ask CURL_ARGUMENT…: as a guest that trusts only the project's authority.
ask() { curl -sS --max-time 60 --proxytunnel --proxy $PROXY --cacert authority.crt "$@"; }
status_of() { ask --output "$WORK/answer" --write-out '%{http_code}' "$@"; }
# client NAME ARGUMENT…: one of tests/broker/clients.js.
client() { node "$ROOT/tests/broker/clients.js" "${PROXY##*:}" "$@"; }
# raw HOST:PORT TEXT: sends exactly that, with printf's escapes, and prints all that comes back.
raw() { printf '%b' "$2" | client raw "$1"; }

reasons() { tail -n 1 "$WORK/net" | jq -r '.[] | select(.allowed | not) | .reason'; }
logs() { eventually prints "$1" reasons; }
egress_pid() { pgrep -P "$(<"$WORK/guest.pid")" -f 'yard-egress filter'; }
