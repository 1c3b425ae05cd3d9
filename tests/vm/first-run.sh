# shellcheck shell=bash
# A released package on a host that has nothing yet.
# shellcheck source=tests/support/images.sh
. "$ROOT/tests/support/images.sh"

# It boots cold, which spares the time of a template.
test_the_first_up_fetches_the_released_image_and_runs_a_container() {
    release image "$WORK/site"
    release package "$WORK/site" "$ADDRESS"
    dpkg-deb --extract site/yard_*.deb root
    serve_release "$WORK/site"
    export PATH=$WORK/root/usr/bin:$PATH YARD_CACHE=$WORK/cache YARD_PROGRESS=1
    own_project app
    touch "$WORK/site/$IMAGE.hold"
    background yard up --cold >"$WORK/exports" 2>"$WORK/said"
    eventually grep -E '\] Fetching the guest image: 512KiB of [0-9.]+MiB' "$WORK/said"
    rm "$WORK/site/$IMAGE.hold"
    ends_with 0 $!
    lacks_message "$(<"$WORK/said")" 'Building the guest image'
    eval "$(<"$WORK/exports")"
    gives hello docker run --rm localhost/busybox echo hello
    gives "$IMAGE" cat "$WORK/requests"
    gives "prebuilt-$(sha256sum <"$WORK/site/$IMAGE" | cut -c1-16)" status .image.id
}
