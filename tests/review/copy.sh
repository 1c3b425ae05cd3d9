# shellcheck shell=bash
# What the copy of a project holds.
# Starts no VM.
# shellcheck source=tests/support/review.sh
. "$ROOT/tests/support/review.sh"

test_a_folder_without_git_is_copied_with_its_modes_links_and_times() {
    begin
    put repo/a/b/run one
    chmod 4775 repo/a/b/run
    touch -d 2020-02-02 repo/a/b/run
    ln -s ../outside repo/link
    put outside/secret two
    mkfifo repo/fifo
    put repo/.gitignore '*.o'
    put repo/main.o three
    head -c 9M /dev/urandom >repo/large
    is "$(review copy | jq .files)" 4
    gives '.gitignore a/b/run large link' files_in tree
    gives "775 $(stat -c %Y repo/a/b/run)" stat -c '%a %Y' tree/a/b/run
    gives ../outside readlink tree/link
    cmp repo/large tree/large
}

test_the_copy_has_the_very_files_that_git_lists() {
    begin_with_git
    put home/.config/git/ignore '*.mine'
    put repo/.git/info/exclude /excluded
    printf '\xef\xbb\xbf*.log\r\n!keep.log\r\nbuild/\n/top\ndoc/**/*.pdf\n**/cache/x\nall/**\n!all/kept\n#comment\n\\#hash\nspace  \n[ab].tmp\nUpper' >repo/.gitignore
    put repo/sub/.gitignore '!*.log' /local '!b.mine'
    local path
    for path in a.log keep.log sub/a.log build/a build/tracked build/keep.log sub/build top sub/top doc/a.pdf doc/x/y/a.pdf \
        sub/doc/a.pdf cache/x sub/z/cache/x all/a all/kept '#comment' '#hash' space a.tmp c.tmp Upper upper sub/local \
        sub/z/local a.mine sub/b.mine excluded sub/excluded tracked.log; do
        put "repo/$path" text
    done
    git -C repo add -f build/tracked tracked.log
    review copy
    gives "$(git -C repo ls-files --cached --others --exclude-standard | LC_ALL=C sort | paste -sd' ')" files_in tree
    has "$(files_in tree)" build/tracked
}

test_git_in_the_copy_has_the_history_and_the_uncommitted_work() {
    begin_with_git
    put repo/staged one
    put repo/edited one
    put repo/same one
    touch -d 2020-02-02 repo/same
    commit repo First
    git -C repo gc -q
    commit repo Second
    put repo/staged two
    git -C repo add staged
    put repo/edited two
    put repo/new one
    review copy
    # Unlike `git status`, this believes the index's times, and so shows what would be read again.
    lacks "$(git -C tree diff-files --name-only)" same
    gives "$(git -C repo status --short)" git -C tree status --short
    gives $'Second\nFirst' git -C tree log --format=%s
    git -C tree fsck
    gives '' find tree -type f -links +1
}

test_git_in_the_copy_sees_a_file_replaced_by_one_of_the_same_size_and_time() {
    begin_with_git
    put repo/file one
    put other two
    touch -d 2020-02-02 repo/file other
    commit repo
    mv other repo/file
    review copy
    gives ' M file' git -C tree status --short
}

test_a_folder_of_a_larger_checkout_follows_its_ignore_rules_if_it_is_tracked() {
    begin
    git init -q .
    put .gitignore '*.log' /repo/local /kept
    local path
    for path in a.log tracked.log local kept; do
        put "repo/$path" text
    done
    review copy
    gives 'a.log kept local tracked.log' files_in tree
    rm -r baseline tree/*
    git add -f repo/tracked.log
    prints 'only one folder of its repository' review copy
    gives 'kept tracked.log' files_in tree
    put tree/b.log text
    changes_are
}

test_hooks_programs_and_credentials_stay_behind() {
    begin_with_git
    put repo/.git/hooks/pre-commit 'echo SECRET'
    git config --global user.name 'A "Tester"'
    git -C repo remote add origin https://user:SECRET@git.test/a.git
    git -C repo remote add token 'https://SECRET@git.test/b.git?key=SECRET'
    git -C repo remote add ssh ssh://git@git.test/c.git
    git -C repo config http.extraHeader 'Authorization: SECRET'
    git -C repo config core.fsmonitor "touch $PWD/ran SECRET"
    review copy
    file_lacks tree SECRET
    gives https://git.test/a.git git -C tree remote get-url origin
    gives ssh://git@git.test/c.git git -C tree remote get-url ssh
    gives 'A "Tester"' git -C tree config --local user.name
    test ! -e ran
}

test_hidden_files_are_left_out_and_git_does_not_miss_them() {
    begin_with_git
    put repo/keys/tracked.pem one
    put repo/kept one
    commit repo
    put repo/.ENV two
    HIDE='["keys/", ".env"]'
    review copy
    gives kept files_in tree
    gives '' git -C tree status --short
    changes_are
}

test_a_linked_worktree_and_its_submodule_get_git_folders_of_their_own() {
    begin
    git init -q -b main library
    put library/code.log one
    commit library Library
    git init -q -b main first
    put first/.gitignore '*.log'
    git -C first -c protocol.file.allow=always submodule -q add ../library library
    commit first
    git -C first worktree add -q -b side ../repo
    git -C repo -c protocol.file.allow=always submodule -q update --init
    put repo/library/new.log two
    review copy
    gives '.gitignore .gitmodules library/code.log library/new.log' files_in tree
    changes_are
    rm -rf first library
    gives side git -C tree branch --show-current
    gives Library git -C tree/library log --format=%s
    gives '?? new.log' git -C tree/library status --short
    gives ' M library' git -C tree status --porcelain
}

test_git_files_that_lead_to_another_repository_are_not_followed() {
    begin
    git init -q other
    commit other
    put repo/pointer/.git "gitdir: $PWD/other/.git"
    mkdir repo/link
    ln -s "$PWD/other/.git" repo/link/.git
    git clone -q --shared other repo/borrower
    exits 0 review copy
    has "$OUTPUT" 'no pointer/.git, since it leads to no git folder'
    has "$OUTPUT" 'no link/.git'
    has "$OUTPUT" 'no borrower/.git, since it borrows objects'
    gives '' find tree -name .git
}

test_many_files_are_all_copied() {
    begin
    mkdir repo/{1,2}
    seq 600 | split -l 1 - repo/1/
    seq 600 | split -l 1 - repo/2/
    review copy
    same_files
    changes_are
}

test_bad_requests_are_explained() {
    begin
    fails_with 'usage: yard-review' review nothing
    fails_with 'no JSON object' yard-review copy <<<'['
    fails_with 'must be the absolute path' yard-review copy <<<'{"repo":"repo"}'
    HIDE='[1]' fails_with 'must be a list of texts' review copy
    put repo/closed one
    chmod 0 repo/closed
    fails_with 'cannot read closed: Permission denied' review copy
    put tree/mine one
    fails_with 'tree is not empty' review copy
}
