# shellcheck shell=bash
# The file $RESULTS gets a line for each check. The outermost script makes it, and sums it up.

results_begin() {
    [ -z "${RESULTS:-}" ] || return 0
    # Root may not write to another user's file directly in /tmp, so a folder holds it.
    OWN_RESULTS=$(mktemp -d /tmp/yard-results.XXXXXX)
    export RESULTS=$OWN_RESULTS/lines
    : >"$RESULTS"
    trap 'rm -rf "$OWN_RESULTS"' EXIT
}

# step NAME COMMAND…
step() {
    local name=$1 verdict=ok
    shift
    "$@" || verdict=FAILED
    echo "$verdict $name" | tee -a "$RESULTS"
}

# Repeats each failure's output above the count.
results_end() {
    [ -n "${OWN_RESULTS:-}" ] || return 0
    local passed failed
    passed=$(grep -c '^ok ' "$RESULTS")
    failed=$(grep -c '^FAILED ' "$RESULTS")
    grep -v '^ok ' "$RESULTS"
    echo "$passed passed, $failed failed"
    [ "$failed" = 0 ]
}
