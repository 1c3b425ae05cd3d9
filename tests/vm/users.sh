# shellcheck shell=bash
# Runs as root: yard as root, and as a user with no subordinate ids.

set_up() {
    # In its user namespace, QEMU cannot read the ordinary user's private files even as root.
    chmod -fR a+rX "$YARD_CACHE" || true
    chmod a+x "$WORK"
}

test_root_runs_the_main_job() {
    own_project app
    cp -r "$ROOT"/examples/hello/{compose.yaml,Dockerfile,site} .
    up
    PORT=80 docker-compose up --wait web
    has "$(fetch localhost)" 'Hello from a container'
    box 'touch made'
    gives root stat -c %U made
    gives warm status .start
    fails_with 'Read-only file system' root_box 'touch .git/hooks/x'
}

test_root_acts_for_the_checkouts_owner() {
    own_project theirs
    chown -R tester: .
    box 'touch made'
    is "$(stat -c %U made)" tester
}

test_another_user_cannot_use_the_daemon() {
    yard ls
    defer chmod go= "$YARD_HOME" "$YARD_HOME/run" "$YARD_HOME/run/yardd.sock"
    chmod a+x "$YARD_HOME" "$YARD_HOME/run"
    chmod a+rw "$YARD_HOME/run/yardd.sock"
    has "$(as_tester socat -u "UNIX-CONNECT:$YARD_HOME/run/yardd.sock" -)" 'belongs to another user'
}

test_a_user_without_subordinate_ids_owns_everything() {
    install -d -o tester -g tester "$WORK/plain" "$WORK/plain/app" "$WORK/plain/app/.git"
    cd "$WORK/plain/app"
    # shellcheck disable=SC2016
    YARD_HOME=$WORK/plain/y exits 0 unshare --mount sh -ec 'mount --bind /dev/null /etc/subuid
        trap "as_tester yard rm --force; as_tester yard daemon stop" EXIT
        as_tester yard box -- sh -ec "touch own; chmod 777 .; podman run --rm --user 70 -v \$PWD:/w localhost/busybox touch /w/other; podman unshare chown 999 own"'
    has "$OUTPUT" 'no subordinate ids'
    is "$(stat -c %U own other | xargs)" 'tester tester'
}
