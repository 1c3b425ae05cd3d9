# shellcheck shell=bash
# Starts no VM.
include conformance tools podman
echo 5.4.2 >"$STANDIN/version"

test_a_question_that_hangs_is_given_up_on() {
    project hanging
    misbehave list "echo 'waiting for a lock' >&2; rm $STANDIN/on-list; exec sleep 600"
    exits 1 yard up
    has "$OUTPUT" 'podman: no answer in time'
    has "$OUTPUT" 'waiting for a lock'
}
