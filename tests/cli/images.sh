# shellcheck shell=bash
# Moving images about, with small ones that are never booted, in a cache of this file's own.
# Starts no VM.
export YARD_CACHE=$WORK/cache
# shellcheck source=tests/support/images.sh
. "$ROOT/tests/support/images.sh"

# bundle NAME [COMMAND]: an image file, after COMMAND has changed its folder.
bundle() {
    rm -rf "$WORK/parts"
    cp -r "$WORK/whole" "$WORK/parts"
    (cd "$WORK/parts"; eval "${2:-}"; tar -cf "$WORK/$1" -- *)
}
digest_of() { echo "sha256:$(sha256sum <"$WORK/$1" | cut -d' ' -f1)"; }
# use_image LOCATION DIGEST [ARCH]
use_image() { project app "images: [{location: \"$1\", digest: \"$2\", arch: ${3:-$ARCH}}]"; }
# A start gets as far as having its image, whose kernel QEMU refuses.
fetches() {
    exits 1 yard up --trust --cold
    has "$OUTPUT" 'Booting the VM'
    is "$(yard image prune --json | jq -r '.removed[].source')" fetched
}

serve_images() {
    background node "$ROOT/tests/cli/image-server.js" "$WORK/good.tar" >"$WORK/requests"
    eventually listens 9100
}

set_up() {
    make_small_image whole
    bundle good.tar
}

after_each() { rm -rf "$YARD_CACHE/images"/*; }

test_bad_files_are_refused_and_nothing_is_cached() {
    bundle foreign.tar "sed -i s/$ARCH/riscv64/ image.json"
    bundle future.tar 'sed -i s/1,/2,/ image.json'
    bundle short.tar 'rm kernel'
    bundle link.tar 'ln -sf /etc/passwd kernel'
    bundle backed.tar "qemu-img rebase -u -b $WORK/whole/seed.qcow2 -F qcow2 system.qcow2"
    tar -C whole -Pcf escaping.tar --transform 's|^kernel|../../escaped|' image.json kernel
    head -c 1500000 good.tar >cut.tar
    for row in 'foreign:is for riscv64' 'future:a newer yard' 'short:only 6' 'link:"kernel"' 'backed:refers to another file' \
        'escaping:"../../escaped"' 'cut:Truncated' 'absent:absent.tar'; do
        exits 1 yard image import "${row%%:*}.tar"
        has "$OUTPUT" "${row#*:}"
    done
    exits 1 yard image import good.tar --digest "$(digest_of cut.tar)"
    has "$OUTPUT" "its digest is $(digest_of good.tar)"
    is "$(cached)" 0
    gives '' find "$WORK" -name escaped
}

test_a_download_follows_redirects_retries_and_resumes() {
    serve_images
    use_image http://127.0.0.1:9100/redirect "$(digest_of good.tar)"
    fetches
    is "$(xargs <"$WORK/requests")" '/redirect /flaky /redirect /flaky /redirect bytes=500000- /flaky bytes=500000-'
    use_image http://127.0.0.1:9100/no-ranges "$(digest_of good.tar)"
    fetches
    has "$(xargs <"$WORK/requests")" '/no-ranges /no-ranges bytes=500000- /no-ranges'
}

test_a_bad_download_is_refused() {
    serve_images
    for row in 'always-cut: bytes ' 'missing:404' 'other:its digest is' 'to-file:"file"'; do
        use_image "http://127.0.0.1:9100/${row%%:*}" "$(digest_of good.tar)"
        exits 1 yard up --trust
        has "$OUTPUT" "${row#*:}"
    done
    use_image ../good.tar "$(digest_of good.tar)" aarch64
    exits 2 yard up --trust
    has "$OUTPUT" 'none is for this host'
    is "$(cached)" 0
}

test_a_path_and_a_proxy_work() {
    use_image ../good.tar "$(digest_of good.tar)"
    fetches
    # The proxy is reached, and passes on the test host's page, which is no image.
    use_image http://site.test/index.html "$(digest_of good.tar)"
    http_proxy=http://worker:wrong@proxy.test:3128 exits 1 yard up --trust
    has "$OUTPUT" 401
    http_proxy=http://worker:secret@proxy.test:3128 exits 1 yard up --trust
    has "$OUTPUT" 'its digest is'
}

test_an_export_imports_again_and_a_failed_build_keeps_the_image() {
    yard image import good.tar
    local digest
    digest=$(yard image export out.tar.zst --json | jq -r .digest)
    is "$digest" "$(digest_of out.tar.zst)"
    YARD_CACHE=$WORK/second yard image import out.tar.zst --digest "$digest"
    cmp whole/kernel "$WORK"/second/images/*/kernel
    PATH=$PROGRAMS exits 1 yard image build
    has "$OUTPUT" 'mmdebstrap is not installed'
    yard image prune
    has "$(yard image ls)" "$ARCH  2023-11-14"
}
