# shellcheck shell=bash
# What a diff says of a copy that has changed.
# Starts no VM.
# shellcheck source=tests/support/review.sh
. "$ROOT/tests/support/review.sh"

test_each_kind_of_change_is_described() {
    begin
    put repo/edited one two
    put repo/removed gone
    put repo/script run
    put repo/touched same
    put repo/old-name exact
    seq 100 >repo/numbers
    ln -s edited repo/link
    review copy
    printf 'one\nthree' >tree/edited
    rm tree/removed
    chmod +x tree/script
    touch tree/touched
    mv tree/old-name tree/new-name
    mv tree/numbers tree/more-numbers
    echo 101 >>tree/more-numbers
    ln -sfn script tree/link
    printf 'a\0b' >tree/binary
    put tree/.envrc 'echo hello'
    changes_are 'added .envrc' 'added binary' 'modified edited' 'modified link' 'renamed numbers more-numbers' \
        'renamed old-name new-name' 'removed removed' 'modified script'
    gives $'@@ -1,2 +1,2 @@\n one\n-two\n+three\n\\ No newline at end of file' member_of edited patch
    gives $'1\n0' member_of more-numbers 'added_lines, .removed_lines'
    gives true member_of binary binary
    gives link member_of link kind
    gives $'100644\n100755' member_of script 'old_mode, .new_mode'
    differs "$(member_of .envrc risk)" null
    gives null member_of edited risk
}

test_an_edit_that_keeps_the_size_and_the_time_is_seen() {
    begin
    put repo/file one
    head -c 9M /dev/zero >repo/later
    review copy
    put tree/file two
    touch -r repo/file tree/file
    changes_are 'modified file'
}

test_new_files_that_either_side_ignores_are_left_out_but_copied_ones_count() {
    begin_with_git
    put repo/.gitignore build/ '*.log'
    put repo/build/tracked one
    git -C repo add -f build/tracked
    review copy
    put tree/.gitignore '*.tmp' build/
    put tree/a.log one
    put tree/b.tmp one
    put tree/build/new one
    put tree/build/tracked two
    put tree/last one
    changes_are 'modified .gitignore' 'modified build/tracked' 'added last'
}

test_names_and_lines_cannot_control_a_terminal() {
    begin
    review copy
    printf 'a\033[2J\xff\r\n' >tree/$'new\nline\xff\033'
    changes_are 'added new\x0aline\xff\x1b'
    gives $'@@ -0,0 +1 @@\n+a\\x1b[2J\\xff\\x0d' member_of 'new\x0aline\xff\x1b' patch
    review apply '"paths":["new\\x0aline\\xff\\x1b"]'
    same_files
}

test_a_long_patch_is_cut_and_its_lines_are_still_counted() {
    begin
    review copy
    seq 200000 >tree/long
    gives $'true\n200000' member_of long 'patch_cut, .added_lines'
}

test_what_cannot_be_read_is_refused_and_not_taken_for_removed() {
    begin
    put repo/closed/file one
    put repo/fifo one
    put repo/unreadable one
    review copy
    defer chmod 755 "$PWD/tree/closed"
    chmod 0 tree/closed tree/unreadable
    rm tree/fifo
    mkfifo tree/fifo
    truncate -s 1T tree/huge
    local deep
    deep=$(printf 'd/%.0s' {1..100})d
    put "tree/$deep/file" one
    changes_are 'added closed (refused)' "added $deep (refused)" 'modified fifo (refused)' 'added huge (refused)' \
        'modified unreadable (refused)'
    gives 'it is larger than 256MiB' member_of huge refused
    prints '5 refused changes were left out' review apply
    gives 'closed/file fifo unreadable' files_in repo
}

test_a_link_in_the_copy_is_not_followed_and_a_hidden_file_is_not_shown() {
    begin
    put outside/file SECRET
    put repo/folder/file one
    put repo/.env SECRET
    HIDE='[".env"]'
    review copy
    rm -r tree/folder
    ln -s "$PWD/outside" tree/folder
    put tree/.env guess
    changes_are 'added .env (refused)' 'added folder' 'removed folder/file'
    lacks "$(review diff '"patch":true')" SECRET
}

unfetched() { review diff | jq .unfetched_commits; }

test_commits_count_as_unfetched_until_the_repo_has_them() {
    begin_with_git
    commit repo
    review copy
    gives false unfetched
    git -C tree switch -q -c topic/one
    commit tree Mine
    git -C tree switch -q main
    gives true unfetched
    git -C tree pack-refs --all
    gives true unfetched
    git -C repo fetch -q ../tree topic/one
    gives false unfetched
    git -C tree switch -q --detach
    commit tree Detached
    gives true unfetched
    gives '' changes
}

test_a_stash_or_a_tag_alone_holds_unfetched_work() {
    begin_with_git
    put repo/file one
    commit repo
    review copy
    put tree/file two
    git -C tree -c user.name=me -c user.email=me@site.test stash -q
    gives true unfetched
    git -C tree tag kept stash
    git -C tree stash drop -q
    gives true unfetched
    git -C tree tag -d kept
    gives false unfetched
}

test_a_bare_repository_is_refused_even_in_parts() {
    begin
    put repo/half/HEAD 'ref: refs/heads/main'
    review copy
    local path
    for path in whole/{HEAD,config,objects/x,refs/x} half/{objects/x,refs/x} plain/{HEAD,refs/x}; do
        put "tree/$path" text
    done
    review apply
    gives 'half/HEAD plain/HEAD plain/refs/x' files_in repo
}

# edit_after NANOSECONDS PATH: the clock that stamps files lags a little.
edit_after() {
    put "$2" mine
    [ "$(stat -c %.9Z "$2" | tr -d .)" -gt "$1" ]
}

test_a_run_is_compared_only_at_the_paths_that_it_touched() {
    begin
    local path since
    for path in edited untouched raced folder/a folder/b/c folder/ignored.o; do
        put "repo/$path" "$path"
    done
    put repo/.gitignore '*.o'
    since=$(date +%s%N)
    eventually edit_after "$since" repo/raced
    put tree/edited two
    put tree/raced two
    put tree/new three
    review baseline "\"since\":$since,\"touched\":[\"edited\",\"raced\",\"new\",\"folder\"]"
    changes_are 'modified edited' 'removed folder/a' 'removed folder/b/c' 'added new' 'modified raced (conflict)'
    review apply '"paths":["edited","folder","new"]'
    gives '.gitignore edited folder/ignored.o new raced untouched' files_in repo
}

test_a_baseline_that_is_damaged_or_newer_is_not_used() {
    begin
    put repo/file one
    review copy
    truncate -s -2 baseline/manifest
    fails_with 'manifest is damaged' review diff
    put baseline/manifest 'yard-baseline 2'
    fails_with 'newer version of yard' review diff
}
