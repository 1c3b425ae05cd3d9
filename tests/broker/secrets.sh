# shellcheck shell=bash
# Starts no VM
# Where a secret's value goes, and that it never comes back.

# shellcheck source=tests/support/broker.sh
. "$ROOT/tests/support/broker.sh"

CONFIG="{secrets: [KEY, OTHER], network: {$LISTED}}"

set_up() {
    api_start
    define KEY --host {api,old,forged}.wild.test:6080,6443
    define OTHER --host second.wild.test:6443 --header X-Api-Key
    define UNNAMED --host api.wild.test:6443
}

# Sets $REAL and $FAKE, and starts the project's egress.
begin() {
    REAL=$(value_of KEY)
    FAKE=$(placeholder_of KEY)
    guest "${1:-$CONFIG}"
}

basic() { echo "Basic $(printf %s "$1" | base64 -w 0)"; }

# arrives_as SENT SEEN: of the Authorization header, in both versions of HTTP.
arrives_as() {
    local version
    for version in "${VERSIONS[@]}"; do
        gives hello ask "$version" -H "Authorization: $1" "$API"
        gives "$2" seen .headers.authorization
    done
}

test_the_placeholder_becomes_the_value_in_its_own_header() {
    begin
    arrives_as "Bearer $FAKE" "Bearer $REAL"
    gives 2.0 seen .version
    arrives_as "token $FAKE" "token $REAL"
    arrives_as "$FAKE" "$REAL"
    ask -H "X-API-KEY: $(placeholder_of OTHER)" https://second.wild.test:6443
    gives "$(value_of OTHER)" seen '.headers."x-api-key"'
}

test_basic_authentication_is_swapped_as_password_and_as_user() {
    begin
    arrives_as "$(basic "someone:$FAKE")" "$(basic "someone:$REAL")"
    arrives_as "$(basic "$FAKE:")" "$(basic "$REAL:")"
}

test_credentials_that_yard_did_not_issue_pass_untouched() {
    begin
    local own
    for own in 'Bearer from-a-login' "$(basic someone:their-password)" 'Basic ?' "Bearer ${FAKE}x" "Bearer $(placeholder_of UNNAMED)"; do
        arrives_as "$own" "$own"
    done
    ask "$API"
    gives false seen '.headers | has("authorization")'
}

test_the_guest_cannot_put_its_own_text_around_the_value() {
    begin
    arrives_as "Bearer padding $FAKE" "Bearer padding $FAKE"
    arrives_as "$(basic "someone:padding$FAKE")" "$(basic "someone:padding$FAKE")"
}

test_a_placeholder_in_a_body_a_path_or_another_header_passes_as_it_is() {
    begin
    for version in "${VERSIONS[@]}"; do
        rm -f "$SERVER/bodies"
        gives taken ask "$version" -H "Authorization: Bearer $FAKE" -H "X-Api-Key: $FAKE" -A "$FAKE" -d "my key is $FAKE" "$API/body/$FAKE?key=$FAKE"
        gives "my key is $FAKE" cat "$SERVER/bodies"
        gives "/body/$FAKE?key=$FAKE $FAKE $FAKE" seen '[.url, .headers."x-api-key", .headers."user-agent"] | join(" ")'
        gives "Bearer $REAL" seen .headers.authorization
    done
}

test_another_opened_host_gets_only_the_placeholder() {
    begin
    ask -H "Authorization: Bearer $FAKE" -H "X-Api-Key: $FAKE" https://second.wild.test:6443
    file_lacks "$SERVER/seen" "$REAL"
    gives "Bearer $FAKE" seen .headers.authorization
}

test_plain_http_gets_only_the_placeholder() {
    begin
    gives hello ask -H "Authorization: Bearer $FAKE" http://api.wild.test:6080
    gives "Bearer $FAKE" seen .headers.authorization
}

test_a_server_that_cannot_be_verified_gets_nothing() {
    begin
    gives 502 status_of -H "Authorization: Bearer $FAKE" https://forged.wild.test:6443
    has "$(<"$WORK/answer")" 'the certificate of forged.wild.test cannot be verified'
    prints '502 yard: the certificate' client fields forged.wild.test:6443 "{\"authorization\": \"$FAKE\"}"
    gives 0 seen_count
    logs 'its TLS could not be verified'
}

test_a_certificate_for_another_name_is_not_verified() {
    defer yard secret rm DEEP
    define DEEP --host a.b.wild.test:6443
    guest "{secrets: [DEEP], network: {$LISTED}}"
    gives 502 status_of -H "Authorization: $(placeholder_of DEEP)" https://a.b.wild.test:6443
    has "$(<"$WORK/answer")" 'does not match'
    gives 0 seen_count
}

test_another_site_on_the_same_server_cannot_be_given_the_value() {
    begin
    for version in "${VERSIONS[@]}"; do
        gives 421 status_of "$version" -H "Authorization: Bearer $FAKE" -H 'Host: mine.wild.test:6443' "$API"
    done
    gives 0 seen_count
}

test_a_host_with_no_secret_and_no_rule_is_not_opened() {
    begin
    fails_with 'certificate' ask https://other.test:6443
    gives hello ask --cacert "$SSL_CERT_FILE" https://other.test:6443
}

test_a_value_that_comes_back_is_the_placeholder_however_it_is_packed_and_cut() {
    begin
    local coding split version
    for version in "${VERSIONS[@]}"; do
        for coding in identity gzip deflate br zstd; do
            for split in whole split; do
                prints "you sent Bearer $FAKE." ask "$version" --include --compressed -H "Authorization: Bearer $FAKE" "$API/echo?coding=$coding&$split"
                has "$OUTPUT" "x-echo: Bearer $FAKE"
                lacks "$OUTPUT" "$REAL"
            done
            has "$OUTPUT" "x-trailer: Bearer $FAKE"
        done
    done
    gives "Bearer $REAL" seen .headers.authorization
}

test_a_login_that_comes_back_is_the_guests_own() {
    begin
    local user
    for user in a ab abc; do
        gives "you sent $(basic "$user:$FAKE")." ask -u "$user:$FAKE" "$API/echo?split"
        gives "you sent $user:$FAKE." ask -u "$user:$FAKE" "$API/echo?decoded"
    done
}

test_a_value_that_a_later_request_brings_back_is_found_too() {
    begin
    ask -H "Authorization: $FAKE" "$API/echo"
    gives "you sent $FAKE." ask "$API/echo?earlier"
    gives "you sent $FAKE." ask 'http://api.wild.test:6080/echo?earlier'
    ask -u "someone:$FAKE" "$API/echo"
    prints 'you sent Basic ' ask "$API/echo?earlier"
    lacks "$(echo "${OUTPUT#you sent Basic }" | tr -d . | base64 -d | tr -cd '[:print:]')" "${REAL:12:12}"
}

test_the_value_cannot_be_fetched_in_ranges() {
    begin
    ask -H "Authorization: $FAKE" "$API/echo"
    for version in "${VERSIONS[@]}"; do
        gives "--${FAKE:0:20} bytes 498-519/1068" ask "$version" --range 498-519 --write-out ' %header{content-range}' "$API/part"
        gives "${FAKE:20:1}" ask "$version" --range 520-520 "$API/part"
        prints "${FAKE:20}---" ask "$version" --range 520- "$API/part"
        gives "${FAKE:58}" head -c 10 <(ask "$version" --range -510 "$API/part")
        prints "-$FAKE-" ask "$version" --range 0-519,520-600 "$API/part"
        gives 416 status_of "$version" --range 1068- "$API/part"
    done
}

test_a_placeholder_is_not_sent_once_its_secret_is_removed() {
    define BRIEF --host api.wild.test:6443
    local placeholder
    placeholder=$(placeholder_of BRIEF)
    guest "{secrets: [BRIEF], network: {$LISTED}}"
    yard secret rm BRIEF
    reconfigure "$(<yard.yaml)"
    gives 503 status_of -H "Authorization: $placeholder" "$API"
    gives 0 seen_count
}

test_an_answer_that_is_cut_off_within_the_value_shows_none_of_it() {
    begin
    for version in "${VERSIONS[@]}"; do
        fails_with 'you sent Bearer ' ask "$version" -H "Authorization: Bearer $FAKE" "$API/echo?split&cut"
        lacks "$OUTPUT" "${REAL:0:12}"
    done
}

test_an_answer_that_cannot_be_unpacked_is_not_passed_on() {
    begin
    for version in "${VERSIONS[@]}"; do
        for coding in compress gzip,+gzip; do
            gives 502 status_of "$version" -H "Authorization: $FAKE" -H 'Accept-Encoding: compress, br;q=0.5' "$API/echo?coding=$coding"
            has "$(<"$WORK/answer")" 'compressed in a way that yard cannot undo'
        done
    done
    gives 'br;q=0.5' seen '.headers."accept-encoding"'
}

test_a_placeholder_without_a_value_is_never_sent() {
    defer yard secret rm FILED
    new_key ghp_ >"$WORK/filed"
    yard secret set FILED --host api.wild.test:6443 --file "$WORK/filed"
    rm "$WORK/filed"
    guest "{secrets: [FILED], network: {$LISTED}}"
    for version in "${VERSIONS[@]}"; do
        gives 503 status_of "$version" -H "Authorization: Bearer $(placeholder_of FILED)" "$API"
        gives 503 status_of "$version" -u "someone:$(placeholder_of FILED)" "$API"
        has "$(<"$WORK/answer")" 'the value of the secret FILED could not be read'
    done
    gives 0 seen_count
    logs 'the value of its secret could not be read'
    gives hello ask "$API"
}

test_a_secret_that_is_taken_away_ends_its_connections() {
    begin
    background ask --no-buffer -H "Authorization: $FAKE" "$API/events" >"$WORK/events" 2>&1
    local stream=$!
    eventually prints first cat "$WORK/events"
    reconfigure "{secrets: [OTHER], network: {$LISTED}}"
    eventually is_gone $stream
    ask --cacert "$SSL_CERT_FILE" -H "Authorization: $FAKE" "$API"
    gives "$FAKE" seen .headers.authorization
}

test_the_authority_is_good_only_for_the_opened_names() {
    begin
    exits 0 openssl x509 -in authority.crt -noout -ext nameConstraints,basicConstraints
    has "$OUTPUT" 'Name Constraints: critical'
    has "$OUTPUT" 'pathlen:0'
    jq -r .key "$YARD_HOME"/projects/*/authority.json >"$WORK/stolen.key"
    local name
    for name in DNS:api.wild.test DNS:other.test DNS:wild.test IP:203.0.113.10; do
        openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /O=test -CA authority.crt -CAkey "$WORK/stolen.key" \
            -keyout /dev/null -out "$WORK/$name.crt" -addext basicConstraints=CA:FALSE -addext "subjectAltName=$name"
    done
    openssl verify -CAfile authority.crt "$WORK/DNS:api.wild.test.crt"
    for name in DNS:other.test DNS:wild.test IP:203.0.113.10; do
        fails_with 'subtree violation' openssl verify -CAfile authority.crt "$WORK/$name.crt"
    done
    gives 600 stat -c %a "$YARD_HOME"/projects/*/authority.json
}

start_of() { date +%s -d "$(openssl x509 -in "$1" -noout -startdate | cut -d= -f2)"; }

test_a_leaf_is_strictly_valid_and_is_not_dated_before_its_authority() {
    begin
    client certificate api.wild.test:6443 api.wild.test >"$WORK/leaf.crt"
    openssl verify -x509_strict -purpose sslserver -verify_hostname api.wild.test -CAfile authority.crt "$WORK/leaf.crt"
    [ "$(start_of "$WORK/leaf.crt")" -ge "$(start_of authority.crt)" ]
    [ "$(start_of "$WORK/leaf.crt")" -lt $((EPOCHSECONDS - 3600)) ]
}

test_an_old_certificate_of_the_authority_still_serves_for_its_names() {
    begin "{secrets: [KEY], network: {$LISTED}}"
    cp authority.crt "$WORK/old.crt"
    reconfigure "$CONFIG"
    gives hello ask --cacert "$WORK/old.crt" "$API"
    gives hello ask https://second.wild.test:6443
    fails_with 'curl: (60)' ask --cacert "$WORK/old.crt" https://second.wild.test:6443
}

test_each_project_has_an_authority_of_its_own() {
    begin
    cp authority.crt "$WORK/first.crt"
    rm "$YARD_HOME"/projects/*/authority.json
    reconfigure "$CONFIG"
    fails_with 'curl: (' ask --cacert "$WORK/first.crt" "$API"
    logs 'the client broke off the TLS handshake'
}

uses() { jq -s '[.[] | select(.event == "secret-use" and .secret == "OTHER" and .host == "second.wild.test") | .count] | add // 0' "$YARD_HOME/audit.log"; }

test_each_use_is_counted_and_the_value_is_in_no_log() {
    begin
    local before
    before=$(uses)
    ask -H "X-Api-Key: $(placeholder_of OTHER)" 'https://second.wild.test:6443/[1-25]'
    ask https://second.wild.test:6443
    eventually gives $((before + 25)) uses
    exits 1 grep -rF --exclude-dir secrets -D skip -f "$WORK/OTHER" "$YARD_HOME" "$WORK/net" "$WORK/errors" "/proc/$(egress_pid)/cmdline"
}
