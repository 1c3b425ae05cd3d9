# shellcheck shell=bash
# Starts no VM
# `yard mcp`: the protocol, bad input, and what its socket may do. tests/vm/mcp.sh has the tools at work.

set_up() { project app; }

sdk() { project app && NODE_PATH=$ROOT/build/tools/node_modules node "$ROOT/tests/cli/mcp.js" "$1"; }
serve() { yard -C "$WORK/app" mcp; }
request() { printf '{"jsonrpc": "2.0", "id": %s, "method": "%s", "params": %s}\n' "$1" "$2" "${3:-"{}"}"; }
initialize() { request 0 initialize "{\"protocolVersion\": \"$1\", \"capabilities\": {}}"; }
# The id and the error's code of each response.
outcomes() { serve | jq -r '"\(.id):\(.error.code // "ok")"' | xargs; }
after_initialize() { { initialize "$1" && cat; } | outcomes | cut -d' ' -f2-; }

test_the_official_client_lists_the_documented_tools_in_both_eras() { sdk versions; }

test_a_bad_argument_is_named_in_a_result() { sdk arguments; }

test_it_outlives_yardd() { sdk restart; }

test_a_known_version_is_kept_and_another_gets_the_newest() {
    local version
    for version in 2024-11-05 2025-03-26 2025-06-18 2025-11-25; do
        is "$(initialize "$version" | serve | pick .result.protocolVersion)" "$version"
    done
    is "$(initialize 1999-01-01 | serve | pick .result.protocolVersion)" 2025-11-25
    gives '1:-32602 2:ok 3:-32602' outcomes < <(request 1 tools/list && request 2 ping && request 3 initialize)
    local meta='{"_meta": {"io.modelcontextprotocol/protocolVersion": "1999-01-01"}}'
    is "$(request 1 tools/list "$meta" | serve | pick '.error | [.code, .data.supported[0]]')" '[-32022,"2026-07-28"]'
    gives 1:-32602 outcomes < <(request 1 tools/list "${meta/1999-01-01/2026-07-28}")
}

test_each_bad_message_gets_its_error_and_the_next_is_served() {
    gives 'null:-32700 null:-32600 null:-32600 null:-32600 1:-32600 2:-32600 3:-32601 4:-32602 5:-32602 6:-32602 7:-32602 0:-32600 last:ok' \
        after_initialize 2025-11-25 <<END
{"jsonrpc":
7
[$(request 1 ping)]
$(request null ping)
{"id": 1, "method": "ping"}
$(request 2 'ping\u0000')
$(request 3 resources/list)
$(request 4 ping '[]')
$(request 5 tools/call)
$(request 6 tools/call '{"name": "list_workspaces", "arguments": 1}')
$(request 7 tools/list '{"cursor": "x"}')
$(initialize 2025-11-25)
{"jsonrpc": "2.0", "method": "notifications/unknown"}
{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 99}}
{"jsonrpc": "2.0", "method": "notifications/cancelled"}
{"jsonrpc": "2.0", "id": 8, "result": {}}
$(request '"last"' ping)
END
}

test_the_output_is_utf_8_whatever_comes_in() {
    { printf '"\xff"\n\xc3\n' && request 1 "x$(printf 'é%.0s' {1..60})"; } | serve >answers
    iconv -f UTF-8 -t UTF-8 answers >/dev/null
    gives '-32700 -32700 -32601' xargs < <(jq .error.code answers)
}

test_a_bom_crlf_blank_lines_and_no_last_newline_are_read() {
    gives '1:ok 2:ok' outcomes < <(printf '\xef\xbb\xbf%s\r\n\r\n\n%s' "$(request 1 ping)" "$(request 2 ping)")
}

test_a_line_that_is_too_long_is_refused_once_and_skipped() {
    gives 'null:-32600 1:ok' outcomes < <(head -c 20M /dev/zero | tr '\0' x && echo && request 1 ping)
}

# Leaves a server running, with its input on the descriptor $INPUT and its output in `answers`.
start_server() {
    rm -f input
    mkfifo input
    background serve_from_input
    SERVER=$!
    exec {INPUT}>input
    initialize "$1" >&"$INPUT"
    eventually prints protocolVersion cat answers
}
serve_from_input() { serve >answers <input; }
scoped_sockets() { find "$YARD_HOME/run/" -name 'scope-*'; }

test_a_batch_is_answered_whole_in_the_version_that_has_them() {
    rm -f answers
    start_server 2025-03-26
    echo "[$(request 1 tools/call '{"name": "list_workspaces"}'), $(request 2 ping), {\"jsonrpc\": \"2.0\", \"method\": \"n\"}]" >&"$INPUT"
    eventually gives '[1,2]' jq -c 'arrays | map(select(.result).id) | sort' answers
}

ask() { jq -c '.version = 1' <<<"$1" | socat -,ignoreeof "UNIX-CONNECT:$(scoped_sockets)" | jq -r '.code // .type'; }

test_its_socket_has_little_authority_and_ends_with_the_input() {
    project other
    yard mcp </dev/null
    rm -f answers
    eventually gives '' scoped_sockets
    start_server 2025-11-25
    gives result ask '{"op": "workspace", "action": "ls"}'
    gives usage ask '{"op": "box", "workspace": ""}'
    local line
    while read -r line; do
        is "$line $(ask "$line")" "$line forbidden"
    done <<END
{"op": "trust"}
{"op": "grant", "rules": ["site.test"], "allow": true}
{"op": "decide", "approval": "1", "allow": true}
{"op": "secret", "action": "ls"}
{"op": "changes", "action": "apply", "workspace": "a"}
{"op": "workspace", "action": "rm", "name": "a", "force": true}
{"op": "workspace", "action": "ls", "folder": "$WORK/other"}
{"op": "up"}
{"op": "box"}
{"op": "ssh"}
{"op": "run", "write": true}
END
    exec {INPUT}>&-
    ends_with 0 "$SERVER"
    eventually gives '' scoped_sockets
}

test_it_fails_when_it_cannot_serve() {
    exits 2 yard -C "$WORK/app" -w a mcp
    has "$OUTPUT" 'leave out -w'
    exits 2 yard -C / mcp
    fails_with 'cannot write to the client' serve_into_a_full_disk
}
serve_into_a_full_disk() { request 1 ping | serve >/dev/full; }
