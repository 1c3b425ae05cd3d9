# shellcheck shell=bash
# For tests of guest images and of releases.
ARCH=$(uname -m)
IMAGE=yard-image-$ARCH.tar.zst
ADDRESS=http://127.0.0.1:9100/v1

# make_small_image FOLDER: the files of an image that cannot boot.
make_small_image() (
    mkdir "$1"
    cd "$1" || exit
    for disk in system seed; do qemu-img create -q -f qcow2 $disk.qcow2 1G; done
    head -c 1000000 /dev/urandom | tee kernel >initrd
    touch ca-certificates.crt mirror
    echo "{\"version\": 1, \"arch\": \"$ARCH\", \"built\": 1700000000}" >image.json
)

# publish_small_image FOLDER: a new such image, with its checksum.
publish_small_image() {
    rm -rf "$WORK/small"
    make_small_image "$WORK/small"
    mkdir -p "$1"
    (cd "$WORK/small" && tar -c -- *) >"$1/$IMAGE"
    (cd "$1" && sha256sum "$IMAGE" >SHA256SUMS)
}

cached() { find "$YARD_CACHE/images" -mindepth 1 ! -name '*.lock' | wc -l; }

# serve_release FOLDER: at $ADDRESS, until the test ends. The requests go to $WORK/requests.
serve_release() {
    background node "$ROOT/tests/support/release-server.js" "$1" "${ADDRESS##*/}" >"$WORK/requests"
    eventually listens 9100
}

# Runs packaging/release on a copy of the programs, since the checkout is not this user's to write.
release() {
    if [ ! -d "$WORK/out" ]; then
        mkdir "$WORK/out"
        find "$PROGRAMS/" -maxdepth 1 -name '*yard*' -type f -executable -exec cp -t "$WORK/out" {} +
        ln -s "$ROOT/templates" "$WORK/templates"
    fi
    OUT=$WORK/out DPKG_DEB_COMPRESSOR_TYPE=none "$ROOT/packaging/release" "$@"
}
