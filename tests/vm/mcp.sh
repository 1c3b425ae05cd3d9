# shellcheck shell=bash
# The tools of `yard mcp` on one workspace, driven by the protocol's official client.

sdk() { project app && NODE_PATH=$ROOT/build/tools/node_modules node "$ROOT/tests/vm/mcp.js" "$1"; }

set_up() {
    echo 'only on the host' >private
    project app 'network: {mode: allowlist}'
    yard trust
    echo old | tee kept >script
    chmod +x script
    sdk create
}

tear_down() {
    defer stop_yard
    sdk remove
}

after_each() { project app && differs "$(status .state)" running; }

test_a_command_gives_its_status_and_bounded_output() { sdk run; }

test_files_are_written_read_and_listed_in_the_vm() { sdk files; }

test_the_diff_comes_in_pages_and_keeps_the_workspace() { sdk diff; }

test_a_cancelled_command_ends_with_all_that_it_started() { sdk cancel; }

test_a_call_too_many_is_refused_and_a_ping_is_not() { sdk crowd; }

test_a_command_ends_at_its_time_limit() { sdk timeLimit; }

test_a_command_ends_with_its_server() { sdk serverEnds; }
