# shellcheck shell=bash
# Starts no VM
# Real traffic through the broker.

# shellcheck source=tests/support/broker.sh
. "$ROOT/tests/support/broker.sh"

MIB=1048576

set_up() {
    api_start
    define KEY --host '*.wild.test:6443'
    head -c 40M /dev/urandom >"$SERVER/file"
}

begin() {
    REAL=$(value_of KEY)
    FAKE=$(placeholder_of KEY)
    guest "{secrets: [KEY], network: {$LISTED}}"
}

digest_of() { sha256sum "$@" | cut -c1-64; }
peak_mib() { awk '/^VmHWM/ { print int($2 / 1024) }' "/proc/$(egress_pid)/status"; }

test_both_sides_speak_the_version_that_client_and_server_share() {
    begin
    gives 'hello 2' ask --write-out ' %{http_version}' "$API"
    gives 2.0 seen .version
    gives 'hello 1.1' ask --write-out ' %{http_version}' https://old.wild.test:6443
    gives 'hello 1.1' ask --write-out ' %{http_version}' --no-alpn "$API"
    gives "you sent $FAKE." ask --http1.0 --no-alpn -H "Authorization: $FAKE" "$API/echo?split"
    gives hello ask --tls-max 1.2 "$API"
}

test_a_connection_carries_many_requests() {
    begin
    for version in "${VERSIONS[@]}"; do
        gives 'hello1 0 0 taken0 ' ask "$version" --write-out '%{num_connects} ' -d word "$API" "$API/status?is="{204,304} "$API/body"
        prints 'content-length: 41943040' ask "$version" --head "$API/file" "$API/file"
    done
}

test_pipelined_requests_are_answered_in_order() {
    begin
    local host='Host: api.wild.test:6443\r\n'
    exits 0 raw api.wild.test:6443 "GET /status?is=204 HTTP/1.1\r\n$host\r\nHEAD /a HTTP/1.1\r\n$host\r\nGET /status?is=404 HTTP/1.1\r\n${host}Connection: close\r\n\r\n"
    is "$(grep ^HTTP <<<"$OUTPUT" | cut -d' ' -f2 | xargs)" '204 200 404'
}

test_an_event_arrives_before_the_next_is_sent() {
    begin
    local stream version packing
    for version in "${VERSIONS[@]}"; do
        for packing in plain gzip; do
            background ask "$version" --no-buffer --compressed "$API/events?$packing" >"$WORK/events"
            stream=$!
            eventually gives 'data: first' cat "$WORK/events"
            ask "$API/release"
            ends_with 0 $stream
            prints 'data: second' cat "$WORK/events"
        done
    done
}

test_the_server_hears_when_a_client_leaves_a_stream() {
    begin
    for version in "${VERSIONS[@]}"; do
        background curl -sS "$version" --no-buffer --proxy $PROXY --cacert authority.crt "$API/events?$version" >"$WORK/events"
        eventually gives 'data: first' cat "$WORK/events"
        kill $!
        eventually grep -F "{\"closed\":\"/events?$version\"}" "$SERVER/seen"
    done
}

test_large_uploads_arrive_whole() {
    begin
    for version in "${VERSIONS[@]}"; do
        gives "$(digest_of "$SERVER/file")" ask "$version" -H "Authorization: $FAKE" -H 'Expect: 100-continue' --expect100-timeout 100 -T "$SERVER/file" "$API/digest"
        # shellcheck disable=SC2094 # Both only read it.
        gives "$(digest_of "$SERVER/file")" ask "$version" -T - "$API/digest" <"$SERVER/file"
    done
}

test_large_downloads_arrive_whole() {
    begin
    for version in "${VERSIONS[@]}"; do
        gives "$(digest_of "$SERVER/file")" digest_of <(ask "$version" "$API/file")
    done
}

test_neither_a_client_that_does_not_read_nor_a_bomb_fills_the_memory() {
    begin
    for version in "${VERSIONS[@]}"; do
        for packing in plain zstd; do
            mkfifo "$WORK/$version$packing"
            background ask "$version" "$API/zeros?bytes=$((4096 * MIB))&$packing" 1<>"$WORK/$version$packing"
        done
    done
    eventually gives 4 seen_count
    gives $((200 * MIB)) wc -c < <(ask "$API/zeros?bytes=$((200 * MIB))&zstd")
    # The sanitizer keeps up to 256 MiB that was freed.
    [ "$(peak_mib)" -lt 500 ] || fail "it took $(peak_mib) MiB"
}

test_a_stream_that_is_not_read_holds_no_other_up() {
    begin
    gives "300 you sent $FAKE." client many api.wild.test:6443 300 "$FAKE"
    grep -F '{"closed":"/events"}' "$SERVER/seen"
}

test_a_websocket_gets_the_value_and_gives_back_the_placeholder() {
    begin
    gives "$(printf '%s\n' "ping $FAKE" "greeting $FAKE" 'echo word' 'large true' 'closed 1000')" client websocket api.wild.test:6443 "$FAKE"
    gives "$REAL" seen .headers.authorization
}

test_grpc_streams_in_both_directions() {
    begin
    gives "$(printf '%s\n' "one Bearer $FAKE" "two Bearer $FAKE" "ABORTED Bearer $FAKE")" client grpc grpc.wild.test:6443 "Bearer $FAKE"
    gives "Bearer $REAL" seen .headers.authorization
}

test_git_pushes_and_clones() {
    begin
    new_git_repository app.git "x-access-token:$REAL"
    local url=https://x-access-token:$FAKE@api.wild.test:6443/git/app.git version
    git init -q "$WORK/source"
    for version in HTTP/1.1 HTTP/2; do
        local git=(env "GIT_SSL_CAINFO=$PWD/authority.crt" git -c "http.proxy=$PROXY" -c "http.version=$version" -c user.name=tester -c user.email=tester@site.test)
        head -c 3M /dev/urandom >"$WORK/source/large"
        git -C "$WORK/source" add large
        "${git[@]}" -C "$WORK/source" commit -qm 'Change a file'
        "${git[@]}" -C "$WORK/source" push "$url" HEAD
        "${git[@]}" clone "$url" "$WORK/clone${version#*/}"
        cmp "$WORK/source/large" "$WORK/clone${version#*/}/large"
    done
}

test_it_works_behind_an_upstream_proxy() {
    all_proxy=http://worker:secret@proxy.test:3128 begin
    gives "you sent $FAKE." ask -H "Authorization: $FAKE" https://proxied.wild.test:6443/echo
    gives "$REAL" seen .headers.authorization
    grep -F 'CONNECT proxied.wild.test:6443' "$WORLD/log"
}
