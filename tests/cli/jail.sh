# shellcheck shell=bash
# yard-jail by itself, on specs such as yardd writes.
# Starts no VM.

# jailed MORE_SPEC PROGRAM ARGUMENTS…, with the one id of a user who has no subordinate ones.
jailed() {
    mkdir -p "$WORK/shared"
    jq -n --arg work "$WORK" --argjson uid "$(id -u)" --argjson gid "$(id -g)" '{
        record: "\($work)/record", isolate: true, ids: [{inside: 1000, uid: $uid, gid: $gid, count: 1}],
        shares: [{path: "\($work)/shared", writable: true}]}'" + $1" >"$WORK/spec.json"
    "$ROOT/build/yard-jail" "$WORK/spec.json" "$(type -P "$2")" "${@:3}"
}

test_with_one_owner_changes_of_owner_succeed_and_do_nothing() {
    mkdir -p "$WORK/shared"
    local file=$WORK/shared/file
    touch "$file"
    fails_with 'Invalid argument' jailed '{}' chown 7:7 "/shares$file"
    jailed '{one_owner: true}' chown 7:7 "/shares$file"
    is "$(stat -c %u "$file")" "$(id -u)"
    jailed '{one_owner: true}' chmod 604 "/shares$file"
    is "$(stat -c %a "$file")" 604
}

test_another_vms_disk_is_mounted_only_if_it_is_no_link() {
    echo data >"$WORK/disk"
    ln -sf disk "$WORK/link"
    is "$(jailed "{mounts: [{path: \"$WORK/disk\", plain_file: true}]}" cat "$WORK/disk")" data
    exits 1 jailed "{mounts: [{path: \"$WORK/link\", plain_file: true}]}" cat "$WORK/link"
    has "$OUTPUT" 'not a plain file'
}

test_a_start_that_was_given_up_does_not_use_its_successors_spec() {
    jailed '{domain: "yard-new"}' true -name guest=yard-new,debug-threads=on
    rm "$WORK/record"
    exits 1 jailed '{domain: "yard-new"}' true -name guest=yard-old,debug-threads=on
    has "$OUTPUT" 'given up'
    [ ! -e "$WORK/record" ]
}
