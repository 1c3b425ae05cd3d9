# shellcheck shell=bash
# What an apply writes, merges and refuses.
# Starts no VM.
# shellcheck source=tests/support/review.sh
. "$ROOT/tests/support/review.sh"

test_files_folders_and_links_replace_each_other_and_an_undo_brings_all_back() {
    begin
    put repo/file-to-folder 1
    put repo/file-to-link 2
    put repo/folder-to-file/a/b 3
    put repo/folder-to-link/a 4
    put repo/script 5
    put outside/kept 6
    ln -s ../outside repo/link-to-folder
    ln -s ../outside/kept repo/link-to-file
    cp -a repo before
    review copy
    rm -r tree/*-to-*
    put tree/file-to-folder/a 7
    ln -s script tree/file-to-link
    put tree/folder-to-file 8
    ln -s ../outside tree/folder-to-link
    put tree/link-to-folder/kept 9
    put tree/link-to-file 10
    head -c 9M /dev/urandom >tree/large
    : >tree/empty
    chmod 6777 tree/script
    local shown
    shown=$(review diff '"patch":true')
    gives "$shown" review apply '"patch":true'
    same_files
    gives 755 stat -c %a repo/script
    gives 6 cat outside/kept
    gives '' changes
    review undo
    diff -r --no-dereference before repo
    gives "$shown" review diff '"patch":true'
}

test_edits_on_both_sides_are_merged_again_and_again() {
    begin
    printf '%s\r\n' {1..9} >repo/text
    put repo/script one
    put repo/same one
    put repo/mine one
    review copy
    sed -i s/1/mine/ repo/text
    sed -i s/9/theirs/ tree/text
    put repo/script two
    chmod +x tree/script
    put repo/same two
    put tree/same two
    put repo/mine two
    changes_are 'modified script (merged)' 'modified text (merged)'
    gives $'1\n1' member_of text 'added_lines, .removed_lines'
    review apply
    gives "$(printf '%s\r\n' mine {2..8} theirs)" cat repo/text
    gives $'two\ntwo' cat repo/script repo/mine
    test -x repo/script
    gives '' changes
    sed -i s/theirs/again/ tree/text
    put tree/same three
    changes_are 'modified same' 'modified text (merged)'
    review apply
    gives "$(printf '%s\r\n' mine {2..8} again)" cat repo/text
}

test_a_conflict_stops_the_whole_apply_and_is_named() {
    begin
    local path
    for path in lines i-removed they-removed folder/a; do
        put "repo/$path" "$path"
    done
    printf '1\0' >repo/binary
    review copy
    rm -r repo/i-removed tree/they-removed tree/folder
    for path in lines they-removed both-new folder/mine file; do
        put "repo/$path" mine
    done
    for path in lines i-removed both-new folder file/below clean; do
        put "tree/$path" theirs
    done
    printf '2\0' >repo/binary
    printf '3\0' >tree/binary
    changes_are 'modified binary (conflict)' 'modified both-new (conflict)' 'added clean' 'added file/below (conflict)' \
        'added folder (conflict)' 'removed folder/a' 'added i-removed (conflict)' 'modified lines (conflict)' \
        'removed they-removed (conflict)'
    cp -a repo before
    fails_with '7 conflicts' review apply
    has "$OUTPUT" 'lines: you changed the same lines'
    diff -r before repo
    review apply '"paths":["clean"]'
    gives theirs cat repo/clean
}

test_exact_paths_bring_nothing_along() {
    begin
    put repo/old moved
    put repo/.vscode harmless
    review copy
    mv tree/old tree/new
    rm tree/.vscode
    put tree/.vscode/tasks.json run
    put tree/$'odd\e' one
    put 'tree/odd\x1b' two
    fails_with 'also apply a change to .vscode/tasks.json' review apply '"exact":true,"paths":[".vscode"]'
    fails_with 'also apply a change to .vscode' review apply '"exact":true,"paths":[".vscode/tasks.json"]'
    fails_with 'also apply a change to odd' review apply '"exact":true,"paths":["odd\\x1b"]'
    gives '.vscode old' files_in repo
    review apply '"exact":true,"paths":["new",".vscode",".vscode/tasks.json"]'
    gives '.vscode/tasks.json new' files_in repo
}

test_chosen_paths_bring_what_they_need_and_nothing_else() {
    begin
    put repo/old moved
    put repo/file one
    review copy
    mv tree/old tree/new
    rm tree/file
    put tree/file/a two
    put tree/file/b three
    put tree/src/a four
    put tree/src2 five
    fails_with 'there is no change at sr' review apply '"paths":["src","sr"]'
    fails_with 'there is no change at /' review apply '"paths":["../tree/src"]'
    review apply '"paths":["./src/","new","file/a"]'
    gives 'file/a new src/a' files_in repo
    changes_are 'added file/b' 'added src2'
}

test_an_apply_with_a_digest_writes_only_what_was_shown() {
    begin
    seq 9 >repo/file
    review copy
    echo shown >>tree/file
    put tree/other one
    local digest
    digest=$(review diff | jq .digest)
    sed -i s/shown/other/ tree/file
    fails_with 'no longer those with that digest' review apply "\"digest\":$digest"
    sed -i s/other/shown/ tree/file
    chmod +x tree/other
    fails_with 'no longer those with that digest' review apply "\"digest\":$digest"
    chmod -x tree/other
    sed -i s/1/mine/ repo/file
    fails_with 'no longer those with that digest' review apply "\"digest\":$digest"
    sed -i s/mine/1/ repo/file
    review apply "\"digest\":$digest,\"paths\":[\"file\"]"
    gives file files_in repo
    gives shown tail -n 1 repo/file
}

test_git_and_hidden_read_only_or_linked_paths_are_never_written() {
    begin_with_git
    put repo/locked/kept one
    put repo/locked/removed two
    HIDE='["*.pem"]' READONLY='["locked/", "ci/jobs/*"]'
    review copy
    mkdir outside
    ln -s ../outside repo/linked
    local path
    for path in .git/hooks/pre-commit .GIT/config sub/.git/config other/.Git key.pem locked/kept linked/file fine; do
        put "tree/$path" theirs
    done
    rm tree/locked/removed
    ln -s sub tree/ci
    changes_are 'added .GIT (refused)' 'added ci (refused)' 'added fine' 'added key.pem (refused)' \
        'added linked/file (refused)' 'modified locked/kept (refused)' 'removed locked/removed (refused)' \
        'added other/.Git (refused)' 'added sub/.git (refused)'
    fails_with 'key.pem is never applied: it is hidden' review apply '"paths":["fine","key.pem"]'
    gives '["fine"]' jq -c '[.changes[].path]' <(review apply)
    gives 'fine linked locked/kept locked/removed' files_in repo
    file_lacks repo/.git theirs
    gives one cat repo/locked/kept
    gives '' ls outside
}

test_a_git_folder_under_another_name_is_never_written() {
    begin
    mkdir repo/meta
    git init -q --separate-git-dir repo/meta repo
    review copy
    put tree/meta/hooks/pre-commit theirs
    changes_are 'added meta/hooks/pre-commit (refused)'
}

# Makes tree/folder a folder and a link to the outside in turn, until the file `stop` appears.
keep_swapping() {
    while [ ! -e stop ]; do
        mv -T tree/folder real
        mv -T link tree/folder
        mv -T tree/folder link
        mv -T real tree/folder
    done
}

test_a_folder_that_keeps_turning_into_a_link_brings_nothing_from_outside() {
    begin
    review copy
    local i
    for i in {1..20}; do
        put "tree/folder/$i" plain
        put "outside/$i" SECRET
        # Reading these takes long enough for the folder to change between two files.
        truncate -s 5M "tree/folder/$i.large"
    done
    ln -s "$PWD/outside" link
    defer touch "$PWD/stop"
    keep_swapping &
    for i in {1..20}; do
        review diff '"patch":true'
    done >shown
    touch stop
    wait $!
    grep -q plain shown
    file_lacks shown SECRET
}

test_a_change_that_the_repo_has_already_is_settled_by_an_apply() {
    begin
    put repo/file one
    review copy
    put tree/file two
    put repo/file two
    review apply
    put repo/file three
    gives '' changes
}

test_an_empty_apply_leaves_the_last_one_to_be_undone() {
    begin
    review copy
    put tree/file one
    review apply
    review apply
    gives '{}' review recover
    gives '{"paths":["file"]}' review undo
    gives '' files_in repo
}
