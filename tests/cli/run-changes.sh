# shellcheck shell=bash
# Starts no VM
# How the host unpacks what a run changed. tar plays the guest; tests/vm/disposable.sh has a real one.

# Each test makes its stream from the folder that it is in.
in_guest() {
    HERE=$(mktemp -d "$WORK/case.XXXXXX")
    mkdir "$HERE"/{guest,tree,outside}
    cd "$HERE/guest"
}

send() { tar -rf "$HERE/stream" --absolute-names --no-recursion "$@"; }
send_as() { echo planted >plain && send --transform "s|.*|$1|" plain; }
unpack() { yard-tar changes "$HERE/stream" "$HERE/tree" "$HERE/list"; }

is_refused() {
    exits 1 unpack
    has "$OUTPUT" "$1"
    gives '' ls -A "$HERE/outside"
    [ ! -e "$HERE/list" ]
    rm -r "$HERE/stream" "$HERE/tree"
    mkdir "$HERE/tree"
}

test_files_links_and_removals_arrive_as_they_were() {
    in_guest
    mkdir -p a/b
    printf 'one\0two' >a/b/$'new\nline'
    echo own >'é'
    chmod 4750 'é'
    ln -s /etc/passwd link
    printf './gone\0./old/folder\0' >removed
    send --hard-dereference removed ./a/b/$'new\nline' './é' ./link ./removed
    unpack
    gives '["gone","old/folder","a/b/new\nline","é","link","removed"]' jq -c . "$HERE/list"
    diff -r --no-dereference . "$HERE/tree"
    gives 750 stat -c %a "$HERE/tree/é"
}

test_an_empty_stream_is_no_change() {
    in_guest
    : >"$HERE/stream"
    unpack
    gives '[]' cat "$HERE/list"
    gives '' ls -A "$HERE/tree"
}

test_a_path_that_is_not_inside_the_project_is_refused() {
    in_guest
    local path
    for path in ./../outside/x ./a/../../outside/x "$HERE/outside/x" ./ ./a//b ./a/./b bare; do
        printf '%s\0' "$path" >removed
        send removed
        is_refused 'no path inside the project'
        send_as "$path"
        is_refused 'no path inside the project'
    done
}

test_nothing_is_written_through_a_link() {
    in_guest
    ln -s "$HERE/outside" folder
    ln -s "$HERE/outside/x" file
    send ./folder
    send_as ./folder/x
    is_refused 'cannot store folder/x'
    send ./file
    send_as ./file
    is_refused 'cannot store file'
}

test_special_files_and_hard_links_are_refused() {
    in_guest
    mkfifo pipe
    send ./pipe
    is_refused 'pipe, which is neither a file nor a link'
    touch first
    ln first second
    send ./first ./second
    is_refused 'second, which is neither a file nor a link'
}

test_a_stream_past_a_limit_is_refused() {
    in_guest
    echo small >small
    truncate -s 256M sparse
    send --sparse ./small ./sparse
    is_refused 'larger than 256MiB'
    printf './%s\0' {1..50001} >removed
    send removed
    is_refused 'more than 50000 paths'
    truncate -s 9M removed
    send --sparse removed
    is_refused 'paths come to more than 8MiB'
    send_as "./$(printf 'd/%.0s' {1..100})x"
    is_refused 'deeper than 100 levels'
}

test_a_stream_that_is_cut_short_is_refused() {
    in_guest
    seq 10000 >long
    send ./long
    truncate -s 4096 "$HERE/stream"
    is_refused 'broken archive'
}

test_a_removal_that_cannot_be_listed_is_not_passed_over() {
    in_guest
    printf './caf\xe9\0' >removed
    send removed
    is_refused 'whose name is not UTF-8'
}

test_changes_are_neither_signed_nor_exported() {
    in_guest
    cp -r "$ROOT"/tests/golden/signed-run/* .
    local run
    run=$(echo *)
    mkdir -p "$run/changes/tree"
    echo edited >"$run/changes/tree/file"
    yard runs verify "./$run"
    yard-tar export "$PWD/$run" "$run" >run.tar
    lacks "$(tar -tf run.tar)" changes
    yard runs verify run.tar
    tar -rf run.tar "$run/changes"
    exits 1 yard runs verify run.tar --json
    has "$OUTPUT" results-edited
}
