# shellcheck shell=bash
# Root folders of Debian releases, kept between runs. Every function needs root.

ROOTS=/var/tmp/yard-test-roots

# root_make ROOT SUITE ARCHITECTURE PACKAGES: does nothing if ROOT was made within the last week.
root_make() {
    local root=$1 suite=$2 architecture=$3 packages=$4
    [ -d "$ROOTS" ] || mkdir -m 755 "$ROOTS"
    [ -O "$ROOTS" ] || { echo "$ROOTS is not root's" >&2 && return 1; }
    [ -z "$(find "$root/made" -mtime -7 2>/dev/null)" ] || return 0
    echo "Making a root of Debian $suite for $architecture in $root"
    rm -rf --one-file-system "$root"
    mkdir -p "$root"
    # A system behind a cache or a snapshot of the archive takes old indexes, and then so must its roots.
    local fresh_only=true
    eval "$(apt-config shell fresh_only Acquire::Check-Valid-Until/b)"
    # shellcheck disable=SC2016 # mmdebstrap expands $1
    mmdebstrap --quiet --variant=minbase --architectures="$architecture" --include="ca-certificates,git,$packages" \
        --keyring=/usr/share/keyrings/debian-archive-keyring.gpg --aptopt='Acquire::Retries "3"' \
        --aptopt="Acquire::Check-Valid-Until \"$fresh_only\"" \
        --setup-hook='sed -i /-security/d "$1/etc/apt/sources.list"' "$suite" "$root"
    printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
    chmod +x "$root/usr/sbin/policy-rc.d"
    printf '[safe]\ndirectory = *\n' >"$root/etc/gitconfig"
    touch "$root/made"
}

# Runs in a mount namespace of its own. A plain chroot could not make user namespaces.
root_pivot() {
    local root=$1 folder
    shift
    mount --bind "$root" "$root"
    for folder in dev proc sys tmp; do
        mount --rbind "/$folder" "$root/$folder"
    done
    mount -t tmpfs -o mode=755 run "$root/run"
    while [ "$1" != -- ]; do
        mkdir -p "$root$2"
        mount --bind "$1" "$root$2"
        shift 2
    done
    shift
    cd "$root"
    pivot_root . mnt
    hash -r
    umount --lazy /mnt
    exec "$@"
}

# root_enter ROOT [FOLDER ITS_PATH_INSIDE]… -- COMMAND…: it has this machine's network and /tmp.
root_enter() {
    local file
    # Replacing a file would undo what another run has mounted on it.
    for file in /etc/hosts /etc/resolv.conf /etc/ssl/certs/ca-certificates.crt; do
        cmp --silent "$file" "$1$file" || cp --remove-destination "$file" "$1$file"
    done
    unshare --mount env PATH=/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 \
        bash -ec "$(declare -f root_pivot); root_pivot \"\$@\"" bash "$@"
}

# is_release CODENAME: whether this system is that release of Debian.
is_release() { grep -qsx "VERSION_CODENAME=$1" /etc/os-release; }
