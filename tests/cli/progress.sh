# shellcheck shell=bash
# Progress, with a terminal and without. Each test holds the work until its line has appeared.
# Starts no VM.
export YARD_CACHE=$WORK/cache
# shellcheck source=tests/support/images.sh
. "$ROOT/tests/support/images.sh"
export YARD_IMAGE_ADDRESS=$ADDRESS
unset YARD_PROGRESS
SITE=$WORK/site
HELD='Fetching the guest image: 512KiB of 2.3MiB (21%)'

serve_held_image() {
    publish_small_image "$SITE"
    touch "$SITE/$IMAGE.hold"
    serve_release "$SITE"
}
let_go() { rm "$SITE/$IMAGE.hold"; }
is_plain() { exits 1 grep '[[:cntrl:]]' "$1"; }
terminal() { tmux -S "$WORK/tmux" "$@"; }
screen() { terminal capture-pane -p; }

# open_terminal COLUMNS COMMAND
open_terminal() {
    TERM=xterm LANG=C.UTF-8 terminal -f /dev/null new-session -d -x "$1" -y 20 "$2; echo ended; exec cat"
    defer terminal kill-server
}

after_each() { rm -rf "$YARD_CACHE/images"/* "$SITE"; }

test_without_a_terminal_bytes_come_as_plain_lines_and_json_stays_whole() {
    serve_held_image
    background yard image fetch --json >out 2>said
    eventually grep -E "^\[[0-9ms]+\] " said
    eventually grep -F "] $HELD" said
    let_go
    ends_with 0 $!
    is_plain said
    gives default pick .image.source <out
}

test_a_dumb_terminal_gets_plain_lines() {
    serve_held_image
    TERM=dumb background script -qec 'yard image fetch' /dev/null >raw
    eventually grep -F "] $HELD" raw
    let_go
    ends_with 0 $!
    sed 's/\r$//' raw >said
    is_plain said
}

# has_moved_on LINE: the screen has one line of progress, and it is another.
has_moved_on() {
    local lines
    lines=$(screen | grep '^\[')
    is "$(wc -l <<<"$lines")" 1
    differs "$lines" "$1"
}

test_a_terminal_has_one_line_that_changes_and_is_cleared() {
    serve_held_image
    open_terminal 80 'yard image fetch >/dev/null'
    eventually prints "] $HELD" screen
    eventually has_moved_on "$(screen | grep '^\[')"
    let_go
    eventually prints ended screen
    gives $'Fetching the guest image\nUnpacking the guest image\nended' screen
}

test_a_narrow_terminal_keeps_nothing_of_the_line() {
    serve_held_image
    open_terminal 36 'yard image fetch >/dev/null'
    eventually prints '] Fetching the guest image: ' screen
    let_go
    eventually prints ended screen
    gives $'Fetching the guest image\nUnpacking the guest image\nended' screen
}

test_a_wait_for_a_lock_is_named_and_can_be_kept_quiet() {
    publish_small_image "$SITE"
    mkdir -p "$YARD_CACHE/images"
    yard ls
    local lock quiet
    exec {lock}>"$YARD_CACHE/images/imported.lock"
    flock "$lock"
    YARD_PROGRESS=0 background yard image import "$SITE/$IMAGE" 2>quiet
    quiet=$!
    eventually grep Waiting quiet
    background yard image import "$SITE/$IMAGE" 2>said
    eventually grep -F '] Waiting for the guest image' said
    flock -u "$lock"
    ends_with 0 $!
    ends_with 0 "$quiet"
    file_lacks quiet ']'
}

test_a_request_of_which_yardd_says_nothing_is_not_silent() {
    yard ls
    yard daemon stop
    local lock
    exec {lock}>"$YARD_HOME/start.lock"
    flock "$lock"
    background yard ls --json >out 2>said
    eventually grep -F '] Waiting for yardd' said
    flock -u "$lock"
    ends_with 0 $!
    gives '[]' cat out
}

test_a_slow_daemon_stop_is_shown() {
    yard ls
    yard daemon stop
    background node -e "process.on('SIGTERM', () => {}); require('net').createServer(() => {}).listen('$YARD_HOME/run/yardd.sock', () => console.log('ready'))" >server
    local server=$!
    defer rm -f "$YARD_HOME/run/yardd.sock"
    eventually grep ready server
    background yard daemon stop 2>said
    eventually grep -F '] Waiting for yardd to stop' said
    kill -9 "$server"
    ends_with 0 $!
}

# Nothing reads from the pipe, and the folder is larger than a pipe.
test_a_slow_export_of_a_run_shows_its_bytes() {
    mkdir record
    for name in {1..100}; do head -c 20000 /dev/zero >"record/$name"; done
    mkfifo pipe
    exec 8<>pipe
    background yard-tar export "$WORK/record" run >pipe 2>said
    eventually grep -E '\] Exporting the run: [0-9]+KiB of 2.0MiB' said
}
