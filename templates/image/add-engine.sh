#!/bin/sh
# Runs inside the new Debian root. Puts the engine's programs from Debian testing, which is unpacked
# in /testing, in place of the release's own.
#
# Installing them as packages would bring testing's C library, with which `packages:` could no longer
# install much from the release. So they get a loader and libraries that nothing else uses. The two
# names that this takes are changed in place, for names of the same length, since podman does not
# survive a tool that moves the parts of its file.
set -eu
export LC_ALL=C

libraries=/usr/lib/podman/libraries
programs='/usr/bin/podman /usr/bin/crun /usr/libexec/podman/rootlessport /usr/lib/podman/netavark
    /usr/lib/podman/aardvark-dns'
testing_libraries=$(echo /testing/usr/lib/*-linux-gnu)
usual_loader=$(ldd /bin/sh | grep -o '/[^ ]*/ld-linux-[^ ]*')
own_loader=$(echo "$usual_loader" | sed 's|/ld-linux-|/ld-forky-|')
testing_loader=$testing_libraries/${usual_loader##*/}

# The diversion keeps an upgrade of the release's package from putting the old file back.
replace() {
    rm "$1"
    dpkg-divert --quiet --local --no-rename --add "$1"
    cp "/testing$1" "$1"
}

mkdir -p "$libraries"
for program in $programs; do
    replace "$program"
    sed -i "0,\\|$usual_loader|s||$own_loader|" "$program"
    "$testing_loader" --library-path "$testing_libraries" --list "$program" |
        awk '$2 == "=>" && $1 !~ "^/" { print $3 }' | xargs -r cp -t "$libraries"
done
replace /usr/share/containers/seccomp.json
sed 's|/etc/ld.so.cache|/etc/ld.so.forky|' "$testing_loader" >"$own_loader"
chmod +x "$own_loader"
ldconfig -X -C /etc/ld.so.forky -f /dev/null "$libraries"
rm -r /testing /add-engine.sh

podman --version
crun --version
/usr/lib/podman/netavark --version
/usr/lib/podman/aardvark-dns --version
