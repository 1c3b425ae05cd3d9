# shellcheck shell=bash
# Starts no VM
# network.http.

# shellcheck source=tests/support/broker.sh
. "$ROOT/tests/support/broker.sh"

RULES='http: [{host: api.wild.test, methods: [get, POST], paths: ["/acme/app.git/**", "/docs/*.txt", /events]}, {host: api.wild.test, methods: [DELETE], paths: [/acme/draft]}, {host: elsewhere.test, paths: [/index.html]}]'
HOST='Host: api.wild.test:6443\r\n'
SMUGGLED="DELETE /admin HTTP/1.1\r\n$HOST\r\n"

set_up() { api_start; }
begin() { guest "network: {$LISTED, $RULES}"; }

test_a_permitted_request_passes() {
    begin
    for version in "${VERSIONS[@]}"; do
        gives hello ask "$version" "$API/acme/app.git/info/refs?service=../x"
        gives '/acme/app.git/info/refs?service=../x' seen .url
        gives hello ask "$version" -d pack "$API/acme/app.git/git-receive-pack"
        gives hello ask "$version" -X DELETE "$API/acme/draft"
        gives hello ask "$version" "$API/docs/read%20me.txt"
    done
}

test_a_refusal_is_an_answer_that_names_the_rules() {
    begin
    for version in "${VERSIONS[@]}"; do
        gives 403 status_of "$version" -X DELETE "$API/acme/app.git/x"
        gives "yard: network.http refuses DELETE /acme/app.git/x. The rules for api.wild.test permit only:
  {host: api.wild.test, methods: [GET, POST], paths: [/acme/app.git/**, /docs/*.txt, /events]}
  {host: api.wild.test, methods: [DELETE], paths: [/acme/draft]}" cat "$WORK/answer"
        gives 403 status_of "$version" "$API/acme/draft"
        gives 403 status_of "$version" --head "$API/docs/a.txt"
    done
    gives 0 seen_count
    logs 'a request that network.http does not permit'
}

test_a_refusal_reaches_a_client_that_is_still_sending() {
    begin
    head -c 20M /dev/zero >"$WORK/large"
    for version in "${VERSIONS[@]}"; do
        gives 403 status_of "$version" -H Expect: --data-binary "@$WORK/large" "$API/other"
    done
}

test_encoded_and_dotted_paths_do_not_get_past() {
    begin
    local path
    for version in "${VERSIONS[@]}"; do
        for path in ../other %2e%2e/other .%2E/other ..%2fother %252e%252e/other '..;/other' ..%5cother %c0%ae%c0%ae/other /other; do
            gives 403 status_of "$version" --request-target "/acme/app.git/$path" "$API"
            has "$(<"$WORK/answer")" 'Its path is ambiguous'
        done
        for path in /docs/a%2Fb.txt '/docs/key.pem;.txt' /docs/key.pem%3F.txt '/other?/docs/a.txt' /ACME/app.git/x; do
            gives 403 status_of "$version" --request-target "$path" "$API"
        done
    done
    gives 0 seen_count
}

test_a_host_that_differs_from_the_server_name_is_refused() {
    begin
    local host
    for version in "${VERSIONS[@]}"; do
        for host in free.wild.test:6443 api.wild.test:1 api.wild.test.free.wild.test; do
            gives 421 status_of "$version" -H "Host: $host" "$API/docs/a.txt"
        done
    done
    prints 421 client fields api.wild.test:6443 '{":path": "/docs/a.txt", ":authority": "api.wild.test:6443", "host": "free.wild.test"}'
    prints 'HTTP/1.1 4' raw api.wild.test:6443 "GET /docs/a.txt HTTP/1.1\r\n${HOST}Host: free.wild.test\r\n\r\n"
    prints 'HTTP/1.1 400' raw api.wild.test:6443 "GET https://free.wild.test/docs/a.txt HTTP/1.1\r\n$HOST\r\n"
    fails_with 'disconnected' client certificate api.wild.test:6443 free.wild.test
    gives 0 seen_count
    gives hello ask -H 'Host: API.wild.test.' "$API/docs/a.txt"
}

test_a_narrowed_site_cannot_be_asked_under_another_name_or_by_address() {
    begin
    fails_with 'curl: (' ask --insecure --connect-to api.wild.test::free.wild.test: "$API/admin"
    fails_with 'curl: (' ask -H 'Host: api.wild.test' http://free.wild.test:6080/admin
    reconfigure "network: {mode: public, $RULES}"
    fails_with 'curl: (' ask --insecure --connect-to api.wild.test::203.0.113.10: "$API/admin"
    gives 0 seen_count
    gives hello ask --insecure --connect-to free.wild.test::203.0.113.10: https://free.wild.test:6443/admin
}

test_smuggled_requests_do_not_get_past() {
    begin
    local framing
    for framing in 'Content-Length: 5\r\nTransfer-Encoding: chunked' 'Content-Length: 0\r\nContent-Length: 60' 'Transfer-Encoding: xchunked' \
        'Transfer-Encoding : chunked' 'Transfer-Encoding: gzip, chunked' 'Transfer-Encoding: chunked\r\nTransfer-Encoding: identity' \
        'Content-Length: +5' 'X: a\rTransfer-Encoding: chunked' 'X: a\0b'; do
        prints 'HTTP/1.1 400' raw api.wild.test:6443 "POST /docs/a.txt HTTP/1.1\r\n$HOST$framing\r\n\r\n0\r\n\r\n$SMUGGLED"
    done
    gives 0 seen_count
    prints 'HTTP/1.1 403' raw api.wild.test:6443 "GET /docs/a.txt HTTP/1.1\r\n$HOST\r\n$SMUGGLED"
    prints 'HTTP/1.1 403' raw api.wild.test:6443 "GET /docs/a.txt HTTP/1.1\r\n${HOST}Connection: Upgrade\r\nUpgrade: h2c\r\n\r\n$SMUGGLED"
    gives false seen '.headers | has("upgrade")'
    prints 'HTTP/1.1 400' raw api.wild.test:6443 "CONNECT api.wild.test:6443 HTTP/1.1\r\n$HOST\r\n$SMUGGLED"
    file_lacks "$SERVER/seen" /admin
}

test_a_request_with_a_body_is_the_last_on_its_connection() {
    begin
    prints hello raw api.wild.test:6443 "GET /docs/a.txt HTTP/1.1\r\n${HOST}Content-Length: $(printf '%b' "$SMUGGLED" | wc -c)\r\n\r\n$SMUGGLED"
    gives close seen .headers.connection
}

test_a_header_cannot_change_the_method_or_the_path() {
    begin
    local header
    for header in 'X-HTTP-Method-Override: DELETE' 'X_Original_URL: /admin' 'X-Forwarded-Host: free.wild.test'; do
        gives 403 status_of -H "$header" "$API/docs/a.txt"
        has "$(<"$WORK/answer")" 'could change what it means'
    done
    gives 403 status_of -d '' "$API/docs/a.txt?a=1&%5Fmethod=DELETE"
    gives 0 seen_count
}

test_the_rules_hold_for_plain_http_and_let_no_other_protocol_pass() {
    begin
    gives hello ask http://api.wild.test:6080/docs/a.txt
    gives 403 status_of http://api.wild.test:6080/admin
    prints 'HTTP/1.1 400' raw api.wild.test:6080 'SSH-2.0-client\r\n'
    gives 1 seen_count
}

test_the_rules_hold_behind_a_proxy_that_takes_plain_requests() {
    http_proxy=http://worker:secret@proxy.test:3128 begin
    gives 'hello from the world' ask http://elsewhere.test/index.html
    gives 403 status_of http://elsewhere.test/other
    grep -F 'GET http://elsewhere.test/index.html' "$WORLD/log"
}

test_a_new_rule_ends_a_connection_that_began_without_it() {
    guest "network: {$LISTED}"
    background ask --no-buffer --cacert "$SSL_CERT_FILE" "$API/events" >"$WORK/events" 2>&1
    local stream=$!
    eventually prints first cat "$WORK/events"
    reconfigure "network: {$LISTED, $RULES}"
    eventually is_gone $stream
}

test_a_rule_does_not_list_its_host() {
    guest "network: {mode: allowlist, $RULES}"
    fails_with 'curl: (' ask "$API/docs/a.txt"
    logs 'not in the allow list'
}
