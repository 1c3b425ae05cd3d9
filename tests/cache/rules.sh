# shellcheck shell=bash
# Runs as root
# Starts no VM
# The host's side of the image cache. curl plays a guest, which may ask for anything, and each
# "project" is a build/asan/mirror-port with a yardd's part and a yard-egress of its own.

# shellcheck source=tests/support/registry.sh
. "$ROOT/tests/support/registry.sh"

export YARD_CACHE=$WORK/cache
STORE=$YARD_CACHE/pulls1
MIB=1048576
ALICE=(--user alice:first-secret)

set_up() {
    registry_start
    echo first-secret >"$REGISTRIES/logins/alice"
}

after_each() {
    exits 1 grep -rE -A 30 --include '*.errors' 'Sanitizer|runtime error:' "$WORK"
    rm -rf "$YARD_CACHE" "$WORK"/*.errors
    : >"$REQUESTS"
}

tear_down() {
    registry_stop
    yard daemon stop
}

# guest NAME HOST [RULE…]: a project whose guest asks the mirror of that registry. $LIMIT is in bytes.
guest() {
    local rules=("${@:3}")
    [ $# -gt 2 ] || rules=('*.wild.test:5443')
    rm -f "$WORK/$1.sock"
    background "$ROOT/build/asan/mirror-port" "$WORK/$1.sock" "$2" "${PORT:-5443}" "$YARD_CACHE" "${LIMIT:-$((100 * MIB))}" "${rules[@]}" \
        >"$WORK/$1.net" 2>>"$WORK/$1.errors"
    echo $! >"$WORK/$1.pid"
    eventually test -S "$WORK/$1.sock"
}

# ask GUEST PATH [CURL_OPTION…]
ask() { curl -sS --fail --no-buffer --unix-socket "$WORK/$1.sock" "${@:3}" "http://mirror$2"; }
# gets GUEST REPOSITORY DIGEST [CURL_OPTION…]: the guest gets exactly that blob.
gets() {
    ask "$1" "/v2/${2#*/}/blobs/$3" --output "$WORK/$1.got" "${@:4}" || return
    is "$(digest_of "$WORK/$1.got")" "$3"
}
# The cache hangs up without a byte, which sends podman to the registry itself.
is_turned_away() {
    exits 1 is_answered "$@"
    [[ $OUTPUT =~ ^curl:\ \((7|52|55|56)\) ]] || fail "expected a hang-up, got <$OUTPUT>"
    kill -0 "$(<"$WORK/$1.pid")"
}
is_answered() { ask "$@" --no-fail || return 1; }
gets_nothing() { is_turned_away "$1" "/v2/${2#*/}/blobs/$3" "${@:4}"; }

# new_blob REPOSITORY [SIZE]: prints the digest.
new_blob() {
    head -c "${2:-1M}" /dev/urandom >"$WORK/blob"
    put_blob "$1" "$WORK/blob"
}

stored() { echo "$STORE/${1#sha256:}.blob"; }
files() { find "$STORE" -type f -printf '%f\n' | sed 's/.*\.//' | sort | xargs; }
cache_pid() { pgrep -P "$(<"$WORK/$1.pid")" -f 'yard-egress cache'; }
has_bytes() { [ "$(stat -c %s "$WORK/$1.got")" -ge "$2" ]; }
refused() { tail -n 1 "$WORK/$1.net" | jq -r '.[] | select(.allowed | not) | .host'; }

# begins GUEST REPOSITORY DIGEST: asks in the background, and waits for the first part of the blob.
begins() {
    rm -f "$WORK/$1.got"
    background gets "$@"
    eventually has_bytes "$1" 100000
}

# both_begin REPOSITORY: the guests "one" and "two" each have the first part of a new blob, whose rest
# is held. It sets $DIGEST, and $FIRST and $SECOND to the pids of their downloads.
both_begin() {
    DIGEST=$(new_blob "$1")
    bend "$1" hold
    guest one open.wild.test
    guest two open.wild.test
    begins one "$1" "$DIGEST"
    FIRST=$!
    begins two "$1" "$DIGEST"
    SECOND=$!
}

test_a_blob_that_one_project_has_fetched_is_not_fetched_for_another() {
    local repository=open.wild.test/app digest
    digest=$(new_blob $repository)
    guest one open.wild.test
    guest two open.wild.test
    gets one $repository "$digest"
    gets two $repository "$digest"
    gives 1 fetches $repository
    gives 'blob proof' files
    gives 1 jq .version "$STORE"/*.proof
    gives 700 stat -c %a "$STORE"
}

test_the_process_starts_at_the_first_request_and_is_confined() {
    guest one open.wild.test
    exits 1 cache_pid one
    ask one /v2/
    grep -x 'Seccomp:.2' "/proc/$(cache_pid one)/status"
}

test_each_tag_is_resolved_by_the_registry() {
    guest one open.wild.test
    bend open.wild.test/app manifests/latest '{"mediaType": "a/b", "made": "first"}'
    prints first ask one /v2/app/manifests/latest
    bend open.wild.test/app manifests/latest '{"mediaType": "a/b", "made": "second"}'
    prints second ask one /v2/app/manifests/latest
    gives '' files
}

test_a_private_blob_needs_a_login_that_the_registry_takes_now() {
    local repository=basic.wild.test/private/app digest
    digest=$(new_blob $repository)
    echo second-secret >"$REGISTRIES/logins/bob"
    guest one basic.wild.test
    guest two basic.wild.test
    gets one $repository "$digest" "${ALICE[@]}"
    gets two $repository "$digest" --user bob:second-secret
    gives 1 fetches $repository
    gets_nothing two $repository "$digest"
    gets_nothing two $repository "$digest" --user bob:guessed
    rm "$REGISTRIES/logins/bob"
    gets_nothing two $repository "$digest" --user bob:second-secret
}

test_a_known_digest_reads_nothing_through_another_registry_or_repository() {
    local digest
    digest=$(new_blob basic.wild.test/private/app)
    guest owner basic.wild.test
    gets owner basic.wild.test/private/app "$digest" "${ALICE[@]}"
    guest neighbour basic.wild.test
    guest stranger hostile.wild.test
    bend basic.wild.test/own any-head $MIB
    bend hostile.wild.test/app any-head $MIB
    bend hostile.wild.test/private/app any-head $MIB
    gets_nothing neighbour basic.wild.test/own "$digest"
    gets_nothing stranger hostile.wild.test/app "$digest"
    gets_nothing stranger hostile.wild.test/private/app "$digest" "${ALICE[@]}"
    bend hostile.wild.test/app redirect https://basic.wild.test:5443/v2/private/app/blobs
    gets_nothing stranger hostile.wild.test/app "$digest"
    gives 1 requests "^GET basic.wild.test/v2/private/app/blobs/$digest\$"
}

test_a_download_in_progress_is_no_more_open_than_a_stored_blob() {
    local repository=basic.wild.test/private/slow digest
    digest=$(new_blob $repository)
    bend $repository hold
    bend hostile.wild.test/slow any-head $MIB
    guest owner basic.wild.test
    guest neighbour basic.wild.test
    guest stranger hostile.wild.test
    begins owner $repository "$digest" "${ALICE[@]}"
    local download=$!
    gets_nothing neighbour $repository "$digest" --max-time 60
    gets_nothing stranger hostile.wild.test/slow "$digest" --max-time 60
    unbend $repository hold
    ends_with 0 $download
}

test_wrong_bytes_poison_nothing_and_prove_nothing() {
    local digest
    digest=$(new_blob open.wild.test/app)
    install -D <(head -c 1M /dev/zero) "$REGISTRIES/hostile.wild.test/liar/blobs/$digest"
    guest stranger hostile.wild.test
    guest one open.wild.test
    fails_with "expected <$digest>" gets stranger hostile.wild.test/liar "$digest"
    gives '' files
    gets one open.wild.test/app "$digest"
    fails_with "expected <$digest>" gets stranger hostile.wild.test/liar "$digest"
    gets one open.wild.test/app "$digest"
    gives 1 fetches open.wild.test/app
}

test_a_guest_can_write_nothing_and_ask_for_nothing_but_a_pull() {
    local digest path
    digest=$(new_blob open.wild.test/app)
    guest one open.wild.test
    is_turned_away one "/v2/app/blobs/$digest" --upload-file "$WORK/blob"
    is_turned_away one "/v2/app/blobs/uploads/?digest=$digest" --data bytes
    for path in /v2/_catalog "/v2/own/../app/blobs/$digest" "/v2/own%2f..%2fapp/blobs/$digest" "/v2/app/blobs/$digest?x"; do
        is_turned_away one "$path" --path-as-is
    done
    gives 0 requests .
    gets one open.wild.test/app "$digest"
}

test_a_project_that_may_not_reach_the_registry_or_its_cdn_gets_nothing() {
    local repository=open.wild.test/far digest
    digest=$(new_blob $repository)
    bend $repository redirect cdn.wild.test
    guest one open.wild.test
    guest both open.wild.test open.wild.test:5443 cdn.wild.test:5443
    guest no-cdn open.wild.test open.wild.test:5443
    guest no-registry open.wild.test cdn.wild.test:5443
    gets one $repository "$digest"
    gets both $repository "$digest"
    gives 1 requests '^GET cdn'
    gets_nothing no-registry $repository "$digest"
    gets_nothing no-cdn $repository "$digest"
    eventually gives cdn.wild.test refused no-cdn
}

test_a_redirection_does_not_lead_to_a_private_address() {
    local repository=hostile.wild.test/inward digest
    digest=$(new_blob $repository)
    bend $repository redirect 10.99.0.10
    guest one hostile.wild.test
    gets_nothing one $repository "$digest"
    eventually gives 10.99.0.10 refused one
}

test_a_narrower_policy_cuts_a_blob_that_is_on_its_way() {
    local repository=open.wild.test/cut
    both_begin $repository
    kill -USR1 "$(<"$WORK/two.pid")"
    eventually is_turned_away two /v2/
    unbend $repository hold
    ends_with 18 "$SECOND"
    ends_with 0 "$FIRST"
}

test_a_login_goes_only_to_the_registry_and_to_its_token_server() {
    local repository=token.wild.test/private/app digest token
    digest=$(new_blob $repository)
    bend $repository redirect cdn.wild.test
    guest one token.wild.test
    prints 'Bearer realm="http://token.wild.test.5443.cache.yard.internal/token",service="token.wild.test"' ask one /v2/ --no-fail --include
    token=$(ask one '/token?scope=x' "${ALICE[@]}" | pick .access_token)
    is "$(ask one '/token?scope=x' --user '<token>:alice:first-secret' | pick .access_token)" "$token"
    gives 1 requests '^POST auth.wild.test/issue$'
    gets one $repository "$digest" --oauth2-bearer "$token"
    gives 1 requests "^GET cdn.wild.test/.*$digest\$"
    tr '\0' ' ' <"/proc/$(cache_pid one)/cmdline" >"$WORK/arguments"
    for place in "$STORE" "$WORK"/{one.errors,one.net,arguments}; do
        file_lacks "$place" first-secret
        file_lacks "$place" "$token"
    done
}

test_a_registry_with_an_unknown_authority_gets_no_request() {
    SSL_CERT_FILE=/dev/null guest wary open.wild.test
    is_turned_away wary /v2/
    gives 0 requests .
    guest one open.wild.test
    gives '{}' ask one /v2/
}

test_the_cache_goes_through_the_projects_proxy() {
    local before
    before=$(grep -c 'CONNECT registry.test:443' "$WORLD/log" || true)
    https_proxy=http://worker:secret@proxy.test:3128 PORT=443 guest one registry.test registry.test
    gives '{}' ask one /v2/
    eventually gives $((before + 1)) grep -c 'CONNECT registry.test:443' "$WORLD/log"
}

test_two_projects_that_pull_at_once_share_one_download_as_it_comes() {
    local repository=open.wild.test/shared
    both_begin $repository
    unbend $repository hold
    ends_with 0 "$SECOND"
    ends_with 0 "$FIRST"
    gives 1 fetches $repository
}

test_many_requests_at_once_fetch_each_blob_once() {
    local repository=open.wild.test/many digests=() digest name pid pids=()
    for _ in 1 2 3 4 5 6; do digests+=("$(new_blob $repository 300K)"); done
    for name in one two three; do guest $name open.wild.test; done
    for digest in "${digests[@]}"; do
        for name in one two three; do
            background ask $name "/v2/many/blobs/$digest" --output "$WORK/$name.$digest"
            pids+=($!)
        done
    done
    for pid in "${pids[@]}"; do ends_with 0 "$pid"; done
    for digest in "${digests[@]}"; do
        for name in one two three; do gives "$digest" digest_of "$WORK/$name.$digest"; done
    done
    gives 6 fetches $repository
}

test_a_guest_that_stops_reading_holds_up_no_other() {
    local repository=open.wild.test/unread digest
    digest=$(new_blob $repository 30M)
    guest one open.wild.test
    guest two open.wild.test
    mkfifo "$WORK/never-read"
    background ask one "/v2/unread/blobs/$digest" --output "$WORK/never-read"
    eventually test -e "$(stored "$digest")"
    gets two $repository "$digest"
    gives 1 fetches $repository
}

test_after_a_kill_in_mid_download_the_other_project_goes_on_and_the_first_resumes() {
    local repository=open.wild.test/killed
    both_begin $repository
    kill -9 "$(cache_pid one)"
    ends_with 18 "$FIRST"
    unbend $repository hold
    ends_with 0 "$SECOND"
    gives 'blob proof' files
    eventually gets one $repository "$DIGEST" --continue-at -
    gives 2 fetches $repository
}

test_what_a_killed_process_leaves_is_never_served_and_is_cleared() {
    local repository=open.wild.test/left digest
    digest=$(new_blob $repository)
    bend $repository hold
    guest one open.wild.test
    begins one $repository "$digest"
    kill -9 "$(cache_pid one)"
    ends_with 18 $!
    gives 'part route' files
    unbend $repository hold
    eventually gets one $repository "$digest" --continue-at -
    gives 1 requests 'bytes=[1-9]'
    gives '' files
}

test_a_full_disk_in_mid_download_costs_the_guest_nothing() {
    local repository=open.wild.test/full digest
    digest=$(new_blob $repository 4M)
    mkdir "$YARD_CACHE"
    mount -t tmpfs -o size=1M small "$YARD_CACHE"
    defer umount --lazy "$YARD_CACHE"
    guest one open.wild.test
    gets one $repository "$digest"
    gives 1 fetches $repository
    gives '' files
    mount -o remount,size=8M "$YARD_CACHE"
    gets one $repository "$digest"
    gives 'blob proof' files
}

test_the_longest_unused_blob_goes_when_the_limit_is_reached() {
    local repository=open.wild.test/three first second third
    first=$(new_blob $repository) second=$(new_blob $repository) third=$(new_blob $repository)
    LIMIT=$((5 * MIB / 2)) guest one open.wild.test
    gets one $repository "$first"
    gets one $repository "$second"
    touch -d '2 hours ago' "$(stored "$first")"
    touch -d '1 hour ago' "$(stored "$second")"
    gets one $repository "$first"
    gets one $repository "$third"
    eventually gives 'blob blob proof proof' files
    ls "$(stored "$first")" "$(stored "$third")"
}

test_a_blob_larger_than_the_limit_passes_and_evicts_nothing() {
    local repository=open.wild.test/large small large
    small=$(new_blob $repository) large=$(new_blob $repository 3M)
    LIMIT=$((2 * MIB)) guest one open.wild.test
    gets one $repository "$small"
    gets one $repository "$large"
    bend $repository chunked
    gets one $repository "$large"
    gives 'blob proof' files
    ls "$(stored "$small")"
}

test_a_damaged_blob_is_never_sent_and_heals() {
    local repository=open.wild.test/damaged digest
    digest=$(new_blob $repository)
    guest one open.wild.test
    gets one $repository "$digest"
    dd if=/dev/zero of="$(stored "$digest")" bs=100 count=1 seek=5000 conv=notrunc
    gets one $repository "$digest"
    gives "$digest" digest_of "$(stored "$digest")"
    truncate -s 1000 "$(stored "$digest")"
    gets one $repository "$digest"
    gives "$digest" digest_of "$(stored "$digest")"
    echo rubbish | tee "$STORE"/*.proof
    gets one $repository "$digest"
    gives 1 jq .version "$STORE"/*.proof
}

test_a_registry_without_head_or_without_sizes_is_cached_too() {
    local digest
    guest one open.wild.test
    digest=$(new_blob open.wild.test/unsized)
    bend open.wild.test/unsized chunked
    gets one open.wild.test/unsized "$digest"
    gets one open.wild.test/unsized "$digest"
    gives 1 fetches open.wild.test/unsized
    digest=$(new_blob open.wild.test/headless)
    bend open.wild.test/headless no-head
    gets one open.wild.test/headless "$digest"
    # Only the cache now has the second half.
    bend open.wild.test/headless hold
    gets one open.wild.test/headless "$digest" --max-time 50
}

test_after_a_failed_blob_the_pull_is_sent_to_the_registry_once() {
    local repository=open.wild.test/flaky digest
    digest=$(new_blob $repository)
    bend $repository manifests/latest '{"mediaType": "a/b"}'
    bend $repository fail
    guest one open.wild.test
    gets_nothing one $repository "$digest"
    is_turned_away one /v2/flaky/manifests/latest
    prints a/b ask one /v2/flaky/manifests/latest
}

test_a_cache_that_is_off_or_has_no_folder_turns_the_guest_away() {
    LIMIT=0 guest off open.wild.test
    is_turned_away off /v2/
    exits 1 cache_pid off
    touch "$YARD_CACHE"
    guest one open.wild.test
    is_turned_away one /v2/
    eventually grep 'images are pulled without the cache' "$WORK/one.errors"
}

test_ls_shows_each_repository_and_prune_removes_by_age() {
    local old new
    prints '0MiB of 20GiB used' yard cache ls
    old=$(new_blob open.wild.test/old) new=$(new_blob open.wild.test/new 2M)
    guest one open.wild.test
    gets one open.wild.test/old "$old"
    gets one open.wild.test/new "$new"
    touch -d '40 days ago' "$(stored "$old")"
    is "$(yard cache ls --json | pick '.repositories[] | [.name, .blobs, .bytes]' | xargs)" \
        "[open.wild.test:5443/new,1,$((2 * MIB))] [open.wild.test:5443/old,1,$MIB]"
    YARD_IMAGE_CACHE=off prints 'The cache is off' yard cache ls
    has "$OUTPUT" open.wild.test:5443/old
    gives 'Removed 1 blob (1MiB).' yard cache prune --unused-for 30d
    ls "$(stored "$new")"
    gives 'Removed 1 blob (2MiB).' yard cache prune
    gives '' files
    exits 2 yard cache empty
}

test_only_the_user_sets_the_size() {
    install -D /dev/stdin "$YARD_HOME/config.yaml" <<<'imageCache: 3GiB'
    defer rm "$YARD_HOME/config.yaml"
    prints 'of 3GiB used' yard cache ls
    YARD_IMAGE_CACHE=lots fails_with '"off" turns the cache off' yard cache ls
    project greedy 'imageCache: 1MiB'
    fails_with imageCache yard up --dry-run
    has "$OUTPUT" config.yaml
}
