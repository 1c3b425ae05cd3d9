# shellcheck shell=bash
# scripts/setup on other systems, for which stand-ins answer.
# Starts no VM.

# stand_in PROGRAM SCRIPT
stand_in() {
    printf '#!/bin/sh\n%s\n' "$2" >"$WORK/bin/$1"
    chmod +x "$WORK/bin/$1"
}

# A PATH with no package manager, on which whatever runs as root is only noted.
bare_system() {
    rm -rf "${WORK:?}/bin" "$WORK/as-root"
    mkdir "$WORK/bin"
    ln -s /usr/bin/{dirname,uname,id,sort,nproc,cat} "$WORK/bin"
    stand_in sudo "echo \"\$*\" >>$WORK/as-root"
    stand_in make :
    stand_in getconf "echo glibc $1"
}

run_setup() { PATH=$WORK/bin "$ROOT/scripts/setup"; }

test_too_old_a_system_is_refused_before_anything_is_installed() {
    bare_system 2.35
    stand_in apt-get :
    exits 1 run_setup
    has "$OUTPUT" 'too old for yard: it has glibc 2.35'
    [ ! -e as-root ]
}

test_pacman_and_dnf_get_only_what_is_missing() {
    bare_system 2.42
    # shellcheck disable=SC2016
    stand_in pacman '[ "$2" != llhttp ]'
    exits 0 run_setup
    is "$(cat as-root)" 'pacman --sync --needed --noconfirm llhttp'
    has "$OUTPUT" 'needs an image that was built elsewhere'

    bare_system 2.39
    stand_in dnf :
    # shellcheck disable=SC2016
    stand_in rpm '[ "$4" != llhttp-devel ]'
    exits 0 run_setup
    has "$(cat as-root)" 'install_weak_deps=False llhttp-devel'
}
