# shellcheck shell=bash
# shellcheck disable=SC2016 # the planted programs hold variables
# `git fetch yard::NAME`.
# Starts no VM: played-box.js runs the guest's commands here, with PLACE=guest.

export GIT_{AUTHOR,COMMITTER}_NAME=Tester GIT_{AUTHOR,COMMITTER}_EMAIL=tester@example.test

tear_down() { :; }

commit() { git commit -q --allow-empty -m "$1"; }
guest_git() { git -C "$TREE" "$@"; }
guest_commit() { (cd "$TREE" && commit "$1"); }
subject() { git log -1 --format=%s "$1"; }

# fresh [OPTION OF GIT INIT…]: enters a new repo, of which $TREE is the workspace `a`.
fresh() {
    local top=$WORK/t$BASHPID
    export YARD_HOME=$top/y
    TREE=$top/a
    mkdir -p "$YARD_HOME/run"
    git init -q -b main "$@" "$top/repo"
    cd "$top/repo" || return
    commit first
    commit second
    cp -a . "$TREE"
    background node "$ROOT/tests/cli/played-box.js" "$YARD_HOME/run/yardd.sock" "$top" >../requests
    eventually test -S "$YARD_HOME/run/yardd.sock"
}

# guest_runs SCRIPT: in place of git, whose command line it gets as arguments.
guest_runs() {
    printf '#!/bin/bash\n%s\n' "$1" >"$TREE.guest"
    chmod +x "$TREE.guest"
}

test_only_the_new_commits_come_also_in_a_subfolder() {
    fresh
    head -c 3000000 /dev/urandom >"$TREE/large"
    guest_git add large
    guest_commit work
    commit meanwhile
    mkdir -p deep/er
    git -C deep/er fetch yard::a
    gives work subject FETCH_HEAD
    git cat-file blob FETCH_HEAD:large | cmp - "$TREE/large"
    # The commit, its tree and the file.
    prints 'in-pack: 3' git count-objects -v
    gives "$PWD a" pick '"\(.folder) \(.workspace)"' <../requests
}

test_it_serves_as_a_named_remote() {
    fresh
    git remote add a yard::a
    guest_git checkout -qb topic
    guest_commit work
    git fetch a
    gives work subject a/topic
    guest_commit more
    git pull --ff-only a topic
    gives more subject main
    gives '' git fetch a
    git fetch yard::a topic:mine
    gives more subject mine
    git fsck --strict
}

test_a_repo_with_sha256_names() {
    fresh --object-format=sha256
    guest_commit work
    git fetch yard::a
    gives work subject FETCH_HEAD
}

test_a_shallow_repo() {
    fresh
    git rev-parse HEAD | tee .git/shallow >"$TREE/.git/shallow"
    guest_commit work
    git fetch yard::a
    gives $'work\nsecond' git log --format=%s FETCH_HEAD
    fails_with 'cannot be shallow' git fetch --depth 1 yard::a
}

test_thousands_of_branches_and_a_long_history() {
    local i
    fresh
    for i in {1..500}; do printf 'commit refs/heads/main\ncommitter T <t@example.test> %d +0000\ndata 0\n' "$i"; done |
        tee ../history | git fast-import --quiet --force
    guest_git fast-import --quiet --force <../history
    guest_commit work
    seq -f "$(guest_git rev-parse HEAD) refs/heads/b%05g" 3000 >"$TREE/.git/packed-refs"
    git fetch -q --dry-run yard::a 'refs/heads/*:refs/remotes/a/*'
    gives work subject "$(guest_git rev-parse HEAD)"
}

test_what_the_guest_planted_runs_only_there() {
    local key
    fresh
    guest_commit work
    printf '#!/bin/sh\necho "${PLACE:-host}" >>%s/marker\n[ "$1" != git ] || exec "$@"\n' "${TREE%/a}" >../planted
    chmod +x ../planted
    for key in core.fsmonitor core.alternateRefsCommand core.sshCommand filter.x.clean filter.x.smudge; do
        guest_git config "$key" "$TREE/../planted"
    done
    echo '* filter=x' >"$TREE/.git/info/attributes"
    for key in reference-transaction post-checkout pre-auto-gc; do cp ../planted "$TREE/.git/hooks/$key"; done
    # This one shows that the marker works. Git obeys it only from outside the repository.
    guest_runs 'exec git -c uploadpack.packObjectsHook="$PWD/../planted" "${@:2}"'
    git fetch yard::a
    gives work subject FETCH_HEAD
    gives guest sort -u ../marker
}

# is_refused OBJECT REASON: with that object as the guest's HEAD, whatever the user has set.
is_refused() {
    echo "$1" >"$TREE/.git/refs/heads/main"
    git config transfer.fsckObjects false
    git config fetch.fsckObjects false
    git config "fetch.fsck.$2" ignore
    git config "fsck.$2" ignore
    fails_with "$2" git fetch yard::a
    has "$OUTPUT" 'its objects were refused'
    exits 1 git cat-file -e "$1"
}

test_a_malformed_commit_is_refused_whatever_the_settings() {
    fresh
    is_refused "$(printf 'tree %s\nauthor nobody 1 +0000\ncommitter nobody 1 +0000\n\nbad\n' "$(git rev-parse 'HEAD^{tree}')" |
        guest_git hash-object -t commit -w --literally --stdin)" missingEmail
}

test_a_tree_that_holds_dot_git_is_refused() {
    local tree
    fresh
    tree=$(printf '100644 blob %s\t.git\n' "$(guest_git hash-object -w --stdin <<<text)" | guest_git mktree)
    is_refused "$(guest_git commit-tree -m bad "$tree")" hasDotgit
}

test_tags_come_only_by_name_and_replacements_never() {
    fresh
    guest_commit work
    guest_git tag -a -m release v1
    guest_git tag old HEAD~
    guest_git replace HEAD~ HEAD~2
    git remote add a yard::a
    git fetch a
    git fetch --tags a
    gives '' git tag
    lacks "$(git ls-remote a)" refs/replace
    git fetch a refs/workspace-tags/v1:refs/tags/v1
    gives v1 git tag
    gives tag git cat-file -t v1
}

test_the_guest_cannot_steer_the_terminal() {
    fresh
    guest_commit work
    guest_git branch $'a\xc2\x9b2J'
    guest_runs 'printf "\033]0;title\a\n" >&2; exec "$@"'
    git remote add a yard::a
    exits 0 git fetch a
    has "$OUTPUT" ']0;title'
    has "$OUTPUT" 'not safe to show'
    lacks "$OUTPUT" $'\033'
    lacks "$OUTPUT" $'\xc2\x9b'
    guest_runs 'printf "000cERR \033[2J"'
    fails_with '[2J' git fetch a
    lacks "$OUTPUT" $'\033'
    # A side band, though none was asked for.
    guest_commit more
    guest_runs 'git upload-pack --advertise-refs .; printf "0008NAK\n0009\002\033[2J0000000000000000"; cat >/dev/null'
    fails_with 'its objects were refused' git fetch a
    lacks "$OUTPUT" $'\033'
}

test_a_guest_that_does_not_speak_git_changes_nothing() {
    fresh
    guest_commit work
    guest_runs 'echo hello'
    fails_with "does not answer in git's protocol" git fetch yard::a main:new
    guest_runs 'printf "0009HEAD\n0000"'
    fails_with 'list of refs is malformed' git fetch yard::a main:new
    guest_runs 'git upload-pack --advertise-refs .; printf "0008NAK\n"; git pack-objects --stdout </dev/null; cat >/dev/null'
    fails_with 'did not send all necessary objects' git fetch yard::a main:new
    rm -r "$TREE.guest" "$TREE/.git"
    fails_with 'does not appear to be a git repository' git fetch yard::a main:new
    gives '' git branch --list new
}

test_a_push_and_a_wrong_name_are_refused() {
    fresh
    fails_with 'but not push to it' git push yard::a main
    fails_with 'write yard::NAME' git fetch yard::../a
    fails_with 'write yard::NAME' git fetch yard::
    is "$(<../requests)" ''
    fails_with 'there is no such workspace' git fetch yard::b
}
