#!/bin/sh
# Runs inside the new Debian root. Puts the engine's programs from Debian testing, which is unpacked
# in /testing, in place of the release's own.
#
# Installing them as packages would bring testing's C library, with which `packages:` could no longer
# install much from the release. So they get a copy of their libraries that nothing else uses.
set -eu

libraries=/usr/lib/podman/libraries
programs='/usr/bin/podman /usr/bin/crun /usr/libexec/podman/rootlessport /usr/lib/podman/netavark
    /usr/lib/podman/aardvark-dns'
testing_libraries=$(echo /testing/usr/lib/*-linux-gnu)
loader=$(basename "$(patchelf --print-interpreter /testing/usr/bin/podman)")

# The diversion keeps an upgrade of the release's package from putting the old file back.
replace() {
    rm -f "$1"
    dpkg-divert --quiet --local --no-rename --add "$1"
    install -D --mode="$(stat -c %a "/testing$1")" "/testing$1" "$1"
}

copy_libraries_of() {
    for library in $(patchelf --print-needed "$1"); do
        [ ! -e "$libraries/$library" ] || continue
        cp "$testing_libraries/$library" "$libraries"
        copy_libraries_of "$libraries/$library"
    done
}

mkdir -p "$libraries"
cp "$testing_libraries/$loader" "$libraries"
for program in $programs; do
    replace "$program"
    [ -n "$(patchelf --print-needed "$program" 2>/dev/null)" ] || continue
    copy_libraries_of "$program"
    # Unlike the newer RUNPATH, an RPATH also holds for the libraries' own libraries.
    # It must be one run: a second one breaks podman.
    patchelf --set-interpreter "$libraries/$loader" --force-rpath --set-rpath "$libraries" "$program"
done
replace /usr/share/containers/seccomp.json
rm -r /testing /add-engine.sh

podman --version
crun --version
/usr/lib/podman/netavark --version
/usr/lib/podman/aardvark-dns --version
