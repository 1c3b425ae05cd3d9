# shellcheck shell=bash
# What the tests need from Debian's archive, fetched before they lose the network.

# Copies programs and the libraries that they need out of one root and into another.
copy_programs() {
    local from=$1 to=$2 file
    shift 2
    for file; do
        echo "$file"
        chroot "$from" /usr/lib64/ld-linux-x86-64.so.2 --list "$file" | grep -o '/[^ ]*'
    done | sort -u | while read -r file; do
        install -D "$from$file" "$to$file"
    done
}

make_postgres() {
    local debian=$1 root=$FIXTURES/postgres
    copy_programs "$debian" "$root" /usr/lib/postgresql/17/bin/{postgres,initdb,psql} /usr/lib/postgresql/17/lib/{plpgsql,dict_snowball}.so
    install -D "$debian/usr/lib64/ld-linux-x86-64.so.2" "$root/lib64/ld-linux-x86-64.so.2"
    install -D "$(command -v busybox)" "$root/bin/sh"
    install -D "$debian/usr/share/zoneinfo/Etc/UTC" "$root/usr/share/zoneinfo/UTC"
    cp -a "$debian/usr/share/postgresql" "$root/usr/share"
    install -d -m 1777 "$root/tmp" "$root/var/run/postgresql"
    install -d "$root/etc"
    printf 'root:x:0:0::/:/bin/sh\npostgres:x:999:999::/:/bin/sh\n' >"$root/etc/passwd"
    tar -C "$root" -cf "$FIXTURES/postgres.tar" .
}

make_programs() {
    local debian=$FIXTURES/debian
    mmdebstrap --quiet --variant=extract --include=postgresql-17 --keyring=/usr/share/keyrings/debian-archive-keyring.gpg \
        --setup-hook="sed -i /-security/d $debian/etc/apt/sources.list" trixie "$debian"
    [ -e "$debian/lib" ] || ln -s usr/lib "$debian/lib"
    [ -e "$debian/lib64" ] || ln -s usr/lib64 "$debian/lib64"
    make_postgres "$debian"
    rm -rf --one-file-system "$debian"
}

# The signed indexes of the image's mirror and one package, for a test host to serve.
make_mirror() {
    local mirror path paths=()
    mirror=$(cat "$YARD_CACHE"/images/*/mirror | head -n 1)
    for path in /dists/trixie /dists/trixie-updates -security/dists/trixie-security; do
        paths+=("$path/InRelease" "$path/main/binary-amd64/Packages.xz")
    done
    for path in "${paths[@]}"; do
        curl -fsSL --retry 3 --create-dirs -o "$FIXTURES/www/${mirror##*/}$path" "$mirror$path"
    done
    path=$(xz -dc "$FIXTURES/www/${mirror##*/}/dists/trixie/main/binary-amd64/Packages.xz" | sed -n 's/^Filename: \(.*\/hello_.*\)/\1/p')
    curl -fsSL --retry 3 --create-dirs -o "$FIXTURES/www/${mirror##*/}/$path" "$mirror/$path"
}

# The first `yard up` builds the image and the template, here as the ordinary user.
first_yard() { YARD_HOME=$SCRATCH/first as_tester yard -C "$SCRATCH/tester/first" "$@"; }
fixtures_stop() { first_yard down --all && first_yard daemon stop; }

# Starts one VM, unless that was done with the same guest files and guest agent.
fixtures_warm() {
    local mark
    mark=$FIXTURES/warm-$(find build/yard-agent build/yard-builder templates -type f ! -path "templates/ui/*" | sort | xargs cat /etc/os-release | sha256sum | cut -c1-16)
    [ ! -e "$mark" ] || [ -n "$NEED_KVM" ] || return 0
    as_tester mkdir -p "$SCRATCH/tester/first/.git"
    YARD_ACCEL=${NEED_KVM:+kvm} first_yard up >/dev/null
    while [ "$(first_yard daemon status --json | jq .templates_in_making)" -gt 0 ]; do sleep 0.2; done
    fixtures_stop
    touch "$mark"
}

# The first release builds its own image, with the podman that wrote its users' data disks.
# shellcheck disable=SC2153 # tests/run sets ROOT
fixtures_release() { as_tester env RELEASES="$FIXTURES/releases" "$ROOT/tests/releases/build" d810583 --image >/dev/null; }

fixtures_make() {
    # Debian's indexes run out after a week.
    [ -n "$(find "$FIXTURES/complete" -mtime -2 2>/dev/null)" ] || rm -rf --one-file-system "$FIXTURES"
    [ -d "$FIXTURES" ] || mkdir -m 755 "$FIXTURES"
    [ -O "$FIXTURES" ] || { echo "$FIXTURES is not root's" >&2 && return 1; }
    install -d -o "$TESTER_ID" -g "$TESTER_ID" "$YARD_CACHE" "$FIXTURES/releases"
    [ ! -e "$FIXTURES/complete" ] || return 0
    fixtures_warm
    make_programs
    make_mirror
    chmod -R a+rX "$FIXTURES/www"
    touch "$FIXTURES/complete"
}
