# shellcheck shell=bash
# Starts `yard ui` for a test, and runs the part of it that needs a browser.

export NODE_PATH=$ROOT/build/tools/node_modules

# serve_page [OPTION…]: until the test ends. Sets $ADDRESS, $ORIGIN, $PORT, $TOKEN and $UI_PID.
serve_page() {
    rm -f "$WORK/address"
    background yard ui "$@" >"$WORK/address"
    UI_PID=$!
    eventually grep -q token= "$WORK/address"
    ADDRESS=$(<"$WORK/address")
    ORIGIN=${ADDRESS%%/#*}
    export ADDRESS ORIGIN UI_PID PORT=${ORIGIN##*:} TOKEN=${ADDRESS##*=}
}

# in_browser FILE: runs the function in tests/ui/FILE.js that is named as the calling test is.
in_browser() {
    serve_page --no-open
    node "$ROOT/tests/ui/$1.js" "${FUNCNAME[1]#test_}"
}
