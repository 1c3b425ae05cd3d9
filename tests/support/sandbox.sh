# shellcheck shell=bash
# An ordinary user who exists only in the tests' mount namespace.

TESTER_ID=47110

cover() {
    local copy=$SCRATCH/etc/${1##*/}
    { [ "${3:-}" = whole ] || cat "$1"; echo "$2"; } >"$copy"
    mount --bind "$copy" "$1"
}

sandbox_make() {
    chmod 1777 "$SCRATCH"
    mkdir "$ROOT" "$SCRATCH/etc" "$SCRATCH/bin"
    install -m 666 /dev/null "$SCRATCH/results"
    install -d -o "$TESTER_ID" -g "$TESTER_ID" "$SCRATCH/tester"
    # The checkout may lie where the user cannot go.
    mount --rbind . "$ROOT"
    touch /etc/subuid /etc/subgid
    cover /etc/passwd "tester:x:$TESTER_ID:$TESTER_ID::$SCRATCH/tester:/bin/bash"
    cover /etc/group "tester:x:$TESTER_ID:"
    cover /etc/subuid tester:3000000:65536 whole
    cover /etc/subgid tester:3000000:65536 whole

    local groups=--clear-groups
    [ ! -e /dev/kvm ] || [ "$(stat -c %g /dev/kvm)" = 0 ] || groups=--groups=$(stat -c %g /dev/kvm)
    cat >"$SCRATCH/bin/as_tester" <<END
#!/bin/sh
HOME=$SCRATCH/tester USER=tester LOGNAME=tester exec setpriv --reuid $TESTER_ID --regid $TESTER_ID $groups "\$@"
END
    # Root's tests may change the resolver, which must not reach those that run beside them.
    cat >"$SCRATCH/bin/with_own_resolver" <<'END'
#!/bin/sh
cp /etc/resolv.conf "$WORLD"
exec unshare --mount sh -ec 'mount --bind "$WORLD/resolv.conf" /etc/resolv.conf; exec "$@"' sh "$@"
END
    chmod +x "$SCRATCH"/bin/*
    PATH=$SCRATCH/bin:$PATH
    cd "$ROOT" || return
}
