# shellcheck shell=bash
# Starts no VM
# The server behind `yard ui`: who may ask it for what, and where its token goes.

# shellcheck source=tests/ui/support/serving.sh
. "$ROOT/tests/ui/support/serving.sh"

set_up() {
    project app 'cpus: 1'
    yard trust
}

# status_of PATH [CURL OPTION…]
status_of() { curl -s -o "$WORK/body" -w '%{http_code}' --path-as-is "${@:2}" "$ORIGIN$1"; }
ls_status() { status_of /control -d '{"op": "ls"}' "$@"; }
control() { curl -sSN -H "Authorization: Bearer $TOKEN" --data-binary "$1" "$ORIGIN/control"; }
refusal_of() { control "$1" | pick '"\(.code): \(.message)"'; }
threads() { find "/proc/$UI_PID/task" -mindepth 1 -maxdepth 1 | wc -l; }

test_it_listens_on_loopback_only_until_it_is_stopped() {
    serve_page --no-open
    gives "127.0.0.1:$PORT" eval "listeners $PORT | awk '{print \$4}'"
    fails_with 'Address already in use' timeout 60 socat -u "TCP6-LISTEN:$PORT,bind=[::1],reuseaddr" STDOUT
    background control '{"op": "subscribe", "all": true}' >"$WORK/events"
    eventually grep result "$WORK/events"
    kill "$UI_PID"
    ends_with 0 "$UI_PID"
    is_closed "$PORT"
}

test_only_the_token_of_this_start_and_only_in_its_header_opens_it() {
    serve_page --no-open
    local earlier=$TOKEN earlier_name=${ORIGIN%:*} wrong
    serve_page --no-open
    differs "${ORIGIN%:*}" "$earlier_name"
    gives 200 ls_status -H "Authorization: Bearer $TOKEN"
    prints "$WORK/app" cat "$WORK/body"
    gives 401 ls_status
    for wrong in "$earlier" "${TOKEN%?}" "${TOKEN}0" ''; do gives 401 ls_status -H "Authorization: Bearer $wrong"; done
    gives 401 ls_status -b "token=$TOKEN"
    gives 401 status_of "/control?token=$TOKEN" -d '{"op": "ls"}'
    gives 404 status_of /control -H "Authorization: Bearer $TOKEN"
}

test_another_host_or_origin_is_refused_even_with_the_token() {
    serve_page --no-open
    local token=(-H "Authorization: Bearer $TOKEN") claim
    gives 200 ls_status "${token[@]}" -H "Origin: $ORIGIN"
    for claim in "Host: site.test:$PORT" "Host: 127.0.0.1:$PORT" "Host: ${ORIGIN#*//}.site.test" \
        "Origin: ${ORIGIN%:*}:8080" "Origin: http://localhost:$PORT" "Origin: ${ORIGIN}0" 'Origin: null'; do
        gives 403 ls_status "${token[@]}" -H "$claim"
        gives 403 status_of / -H "$claim"
    done
    gives 403 status_of / --http1.0 -H Host:
}

test_each_answer_has_a_strict_policy_and_sets_no_cookie() {
    serve_page --no-open
    local path headers
    for path in / /main.js /missing; do
        headers=$(curl -sS -o /dev/null -D - "$ORIGIN$path")
        has "$headers" "Content-Security-Policy: default-src 'none'; script-src 'self';"
        has "$headers" "frame-ancestors 'none'"
        has "$headers" nosniff
        lacks "${headers,,}" unsafe
        lacks "${headers,,}" cookie
        lacks "${headers,,}" access-control
    done
}

test_only_the_pages_own_files_are_served() {
    serve_page --no-open
    gives 200 status_of /core/dom.js
    cmp "$WORK/body" "$ROOT/templates/ui/core/dom.js"
    local path
    for path in /core /core/../main.js /../ui/main.js /%2e%2e/host/stop-vms //etc/passwd; do gives 404 status_of $path; done
}

test_the_page_gets_no_more_of_the_protocol_than_it_uses() {
    serve_page --no-open
    project app
    local id operation
    id=$(status .project.id)
    gives "$id" pick .result.project.id < <(control "{\"op\": \"status\", \"id\": \"$id\"}")
    for operation in box run ssh scope secret init adopt image guard-port; do
        gives "forbidden: the page may not ask for \"$operation\"" refusal_of "{\"op\": \"$operation\", \"id\": \"$id\"}"
    done
    prints 'the field "folder"' refusal_of '{"op": "up", "folder": "/"}'
    prints 'the field "settings"' refusal_of "{\"op\": \"up\", \"id\": \"$id\", \"settings\": {\"PATH\": \"/tmp\"}}"
    prints 'takes the action save' refusal_of "{\"op\": \"snapshot\", \"id\": \"$id\", \"action\": \"delete\"}"
    prints 'must name a project' refusal_of '{"op": "trust"}'
    prints 'not a JSON object' refusal_of '{"op":'
    prints 'not a JSON object' refusal_of '["ls"]'
}

test_a_request_past_the_limit_is_refused() {
    serve_page --no-open
    local token=(-H "Authorization: Bearer $TOKEN")
    gives 413 ls_status "${token[@]}" -H 'Content-Length: 1048577'
    gives 413 ls_status "${token[@]}" -H 'Transfer-Encoding: chunked'
}

test_a_subscription_ends_when_its_reader_leaves() {
    serve_page --no-open
    local idle
    idle=$(threads)
    background control '{"op": "subscribe", "all": true}' >"$WORK/events"
    eventually grep result "$WORK/events"
    gives $((idle + 1)) threads
    process_tree $! | xargs kill
    eventually gives "$idle" threads
}

test_the_browser_is_opened_without_the_token_in_any_arguments() {
    mkdir "$WORK/bin"
    printf '#!/bin/sh\necho "$@" >%s\n' "$WORK/opened" >"$WORK/bin/xdg-open"
    chmod +x "$WORK/bin/xdg-open"
    PATH=$WORK/bin:$PATH serve_page
    eventually grep html "$WORK/opened"
    local launcher
    launcher=$(<"$WORK/opened")
    lacks "$launcher" "$TOKEN"
    lacks "$(ps -eww -o args)" "$TOKEN"
    gives 600 stat -c %a "$launcher"
    LAUNCHER=$launcher node "$ROOT/tests/ui/page.js" the_launcher_leads_to_the_page
    kill "$UI_PID"
    ends_with 0 "$UI_PID"
    exits 1 test -e "$launcher"
}

test_without_a_browser_it_says_so_and_serves() {
    local yard
    yard=$(command -v yard)
    background env PATH=/nowhere "$yard" ui >"$WORK/said" 2>&1
    eventually grep token= "$WORK/said"
    prints 'no browser was opened' cat "$WORK/said"
}
