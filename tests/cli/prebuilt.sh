# shellcheck shell=bash
# The default image from an address, and the steps of a release, with small images that never boot.
# Starts no VM.
export YARD_CACHE=$WORK/cache
# shellcheck source=tests/support/images.sh
. "$ROOT/tests/support/images.sh"
SITE=$WORK/site
TAG=v$(yard --version | cut -d' ' -f2)

serve_new_image() {
    publish_small_image "$SITE"
    serve_release "$SITE"
}
# An export takes the default image in the way that a start does.
obtain() { yard image export "$WORK/obtained.tar.zst"; }
sources() { yard image ls --json | jq -r 'map("\(.id | sub("-.*"; "")) \(.source)") | sort | join(", ")'; }
finding() { { yard doctor --json || true; } | pick ".findings[] | select(.name == \"guest image\") | \"\(.level) \(.detail)\""; }

# is_refused REASON
is_refused() {
    exits 1 obtain
    has "$OUTPUT" "$1"
    has "$OUTPUT" "cannot use the image $ADDRESS/$IMAGE"
    has "$OUTPUT" 'yard image build'
    lacks_message "$OUTPUT" 'Unpacking the guest image'
    lacks_message "$OUTPUT" 'Building the guest image'
    is "$(cached)" 0
}

# use_package: makes a package for what $SITE holds, and uses its yard until the test ends.
use_package() {
    yard daemon stop
    release package "$SITE" "$ADDRESS"
    rm -rf "$WORK/root"
    dpkg-deb --extract "$SITE"/yard_*.deb "$WORK/root"
    PATH=$WORK/root/usr/bin:$PATH
    defer yard daemon stop
}

after_each() { rm -rf "$YARD_CACHE/images"/* "$SITE"; }

test_an_address_is_asked_once_and_its_image_is_the_default() {
    serve_new_image
    export YARD_IMAGE_ADDRESS=$ADDRESS/
    obtain
    obtain
    is "$(xargs <"$WORK/requests")" "SHA256SUMS $IMAGE"
    cmp small/kernel "$YARD_CACHE"/images/*/kernel
    yard image prune
    gives 'prebuilt default' sources
}

test_a_list_of_checksums_may_come_from_windows_and_name_other_files() {
    serve_new_image
    local sum
    sum=$(cut -c1-64 "$SITE/SHA256SUMS")
    printf '\xef\xbb\xbf%s *%s\r\n%064d  %s.sig\r\n%064d  yard.deb\r\n' "${sum^^}" "$IMAGE" 0 "$IMAGE" 1 >"$SITE/SHA256SUMS"
    YARD_IMAGE_ADDRESS=$ADDRESS obtain
    cmp small/kernel "$YARD_CACHE"/images/*/kernel
}

test_an_image_that_cannot_be_verified_is_refused_and_none_is_built() {
    serve_new_image
    export YARD_IMAGE_ADDRESS=$ADDRESS
    touch "$SITE/$IMAGE.cut"
    is_refused ' bytes '
    rm "$SITE/$IMAGE.cut"
    echo more >>"$SITE/$IMAGE"
    is_refused 'its digest is sha256:'
    rm "$SITE/$IMAGE"
    is_refused 'error: 404'
    echo '<html>Please log in</html>' >"$SITE/SHA256SUMS"
    is_refused "it has no line for $IMAGE"
    head -c 2000000 /dev/zero >"$SITE/SHA256SUMS"
    is_refused 'File too large'
    rm "$SITE/SHA256SUMS"
    is_refused "cannot get its checksum from $ADDRESS/SHA256SUMS: The requested URL returned error: 404"
    publish_small_image "$SITE"
    obtain
}

test_a_bad_address_is_named() {
    local address
    for address in site.test/v1 ftp://site.test/v1 'http://site.test/v1?key=1'; do
        YARD_IMAGE_ADDRESS=$address exits 2 obtain
        has "$OUTPUT" "YARD_IMAGE_ADDRESS has \"$address\""
    done
    YARD_IMAGE_ADDRESS=nowhere prints 'problem YARD_IMAGE_ADDRESS has "nowhere"' finding
    exits 2 yard image fetch
    has "$OUTPUT" 'no address to fetch'
}

test_an_imported_image_comes_first_until_a_fetch_succeeds() {
    publish_small_image "$SITE"
    export YARD_IMAGE_ADDRESS=$SITE
    yard image import "$SITE/$IMAGE"
    obtain
    YARD_IMAGE_ADDRESS=$SITE/missing fails_with 'No such file' yard image fetch
    gives 'imported default' sources
    yard image fetch
    gives 'prebuilt default' sources
    publish_small_image "$SITE"
    yard image fetch
    cmp small/kernel "$YARD_CACHE"/images/*/kernel
}

test_doctor_asks_for_no_builder_where_there_is_an_address() {
    # With no QEMU on this PATH, there is no trial VM either.
    mkdir -p few
    ln -sf "$(command -v jq)" "$PROGRAMS/yard" few
    PATH=$WORK/few prints 'mmdebstrap is not installed' eval 'yard doctor || true'
    export YARD_IMAGE_ADDRESS=$ADDRESS
    PATH=$WORK/few exits 1 yard doctor
    has "$OUTPUT" "ok       guest image          there is none yet; yard fetches $ADDRESS/$IMAGE"
    lacks "$OUTPUT" mmdebstrap
}

test_a_package_takes_only_the_image_that_it_was_made_with() {
    serve_new_image
    use_package
    gives 'mmdebstrap, debian-archive-keyring' dpkg-deb --field "$SITE"/yard_*.deb Recommends
    lacks "$(dpkg-deb --field "$SITE"/yard_*.deb Depends)" mmdebstrap
    cp "$SITE/$IMAGE" first
    publish_small_image "$SITE"
    is_refused 'its digest is sha256:'
    cp first "$SITE/$IMAGE"
    obtain
    is "$(xargs <"$WORK/requests")" "$IMAGE $IMAGE"
}

test_the_user_can_replace_a_packages_address_or_turn_it_off() {
    serve_new_image
    use_package
    YARD_IMAGE_ADDRESS=off PATH=$WORK/root/usr/bin fails_with 'mmdebstrap is not installed' obtain
    publish_small_image "$WORK/elsewhere"
    YARD_IMAGE_ADDRESS=$WORK/elsewhere obtain
    cmp small/kernel "$YARD_CACHE"/images/*/kernel
    gives '' cat "$WORK/requests"
}

test_an_upgrade_fetches_its_own_image_and_the_old_one_can_be_pruned() {
    serve_new_image
    use_package
    obtain
    publish_small_image "$SITE"
    use_package
    obtain
    gives 'prebuilt default, prebuilt outdated' sources
    yard image prune
    cmp small/kernel "$YARD_CACHE"/images/*/kernel
}

test_a_release_publishes_its_files_with_their_checksums() {
    publish_small_image "$WORK/made"
    yard image import "$WORK/made/$IMAGE"
    git config --global safe.directory '*'
    release check "$TAG"
    release image "$SITE"
    release package "$SITE" "$ADDRESS"
    release source "$SITE" "$ADDRESS"
    release checksums "$SITE"
    local packed=yard-${TAG#v}/templates/prebuilt
    gives "$ADDRESS" tar -xOf "$SITE"/yard-*.tar.gz "$packed/address"
    gives "$(grep -F "$IMAGE" "$SITE/SHA256SUMS")" tar -xOf "$SITE"/yard-*.tar.gz "$packed/SHA256SUMS"
    YARD_IMAGE_ADDRESS=$SITE yard image fetch

    mkdir -p standin
    printf '#!/bin/sh\necho "gh $*"\n' >standin/gh
    chmod +x standin/gh
    PATH=$WORK/standin:$PATH
    prints "gh release create $TAG --verify-tag" release publish "$SITE" "$TAG"
    is "$(find "$SITE" -type f | wc -l)" 4
    local file
    for file in "$SITE"/*; do has "$OUTPUT" " ${file##*/}"; done
    echo more >>"$SITE/$IMAGE"
    fails_with 'nothing was published' release publish "$SITE" "$TAG"
}

test_a_release_refuses_a_wrong_tag_a_bad_address_and_a_missing_image() {
    fails_with "whose tag is $TAG" release check v0.0.1
    mkdir "$SITE"
    fails_with "has no $IMAGE" release package "$SITE" "$ADDRESS"
    fails_with 'has no guest image' release source "$SITE" "$ADDRESS"
    fails_with "none of a release's files" release checksums "$SITE"
    publish_small_image "$SITE"
    fails_with 'plain http or https URL' release package "$SITE" "http://site.test/it's"
    exits 2 release publish "$SITE"
    has "$OUTPUT" 'packaging/release publish FOLDER TAG'
}
