# shellcheck shell=bash
# The hosts of tests/support/api-server.js, and secrets for them.

SERVER=$WORK/server
# shellcheck disable=SC2034 # For the tests.
API=https://api.wild.test:6443
export NODE_PATH=$ROOT/build/tools/node_modules

api_start() {
    mkdir -p "$SERVER/git"
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=forged.wild.test \
        -addext subjectAltName=DNS:forged.wild.test -keyout "$SERVER/forged.key" -out "$SERVER/forged.crt" 2>/dev/null
    rm -f "$WORLD"/sockets/{6080,6443}
    : >"$SERVER/seen"
    node "$ROOT/tests/support/api-server.js" "$SERVER" "$WORLD/sockets" "$WORLD" >"$SERVER/log" 2>&1 </dev/null &
    echo $! >"$SERVER/pid"
    disown $!
    until [ -S "$WORLD/sockets/6443" ]; do
        kill -0 $! || fail "$(<"$SERVER/log")" || return
        sleep 0.05
    done
}

api_stop() {
    kill "$(<"$SERVER/pid")"
    rm -f "$WORLD"/sockets/{6080,6443}
}

# seen JQ_FILTER: of the last request that reached a host.
seen() { jq -c 'select(.method)' "$SERVER/seen" | tail -n 1 | pick "$1"; }
seen_count() { jq -s 'map(select(.method)) | length' "$SERVER/seen"; }

# new_key PREFIX: makes one up.
new_key() { echo "$1$(head -c 300 /dev/urandom | base64 -w 0 | tr -d +/ | cut -c1-60)"; }
# define NAME OPTION…: a secret with a new value, which is kept in $WORK/NAME.
define() {
    new_key sk-proj- >"$WORK/$1"
    yard secret set "$@" <"$WORK/$1"
}
value_of() { echo "$(<"$WORK/$1")"; }
placeholder_of() { yard secret ls --json | pick ".secrets[] | select(.name == \"$1\") | .placeholder"; }

# new_git_repository NAME LOGIN: an empty one at $API/git/NAME.
new_git_repository() {
    git init -q --bare "$SERVER/git/$1"
    printf %s "$2" >"$SERVER/git-login"
}
