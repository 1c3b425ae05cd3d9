# shellcheck shell=bash disable=SC2016
# Runs as root
# Starts no VM
# `share.git: guarded`. Each trap is laid twice: unguarded, where it must make the host's git create
# a marker file, and guarded, where that file must never appear.

# shellcheck source=tests/support/share.sh
. "$ROOT/tests/support/share.sh"
tear_down() { :; }

export GIT_EDITOR=true MARK=$WORK/marker PROGRAM=$WORK/program
printf '#!/bin/sh\ntouch %s\n' "$MARK" >"$PROGRAM"
chmod +x "$PROGRAM"

guarded() { serve '{guards_git: true}'; }

# spring GUARDS GUEST_SCRIPT HOST_SCRIPT [BEFORE]
spring() {
    rm -f "$MARK"
    serve "{guards_git: $1, shares: [{path: \$repo, writable: true, pinned: [], readonly: []}]}"
    bash -ec "${4:-}"
    guest "set +e; $2" || true
    bash -c "$3" </dev/null || true
}

# trap_fails GUEST_SCRIPT HOST_SCRIPT [BEFORE]: the last runs on the host before the guest does.
trap_fails() {
    exits 0 spring false "$@"
    [ -e "$MARK" ] || fail "this is no trap even when git is not guarded: $1: $OUTPUT"
    exits 0 spring true "$@"
    [ ! -e "$MARK" ] || fail "the host ran the guest's program: $1"
}

COMMIT='git commit --allow-empty -m host'
EVIL='printf "[core]\nfsmonitor = %s\n" "$PROGRAM"'
CONFLICT='git switch -c side; echo side >file; git commit -am side; echo more >more; git add more; git commit -m more
    git switch main; echo main >file; git commit -am main'
RESOLVE='echo both >file; git add file'

test_a_setting() {
    trap_fails 'git config core.fsmonitor "$PROGRAM"' 'git status'
    trap_fails "$EVIL >>.git/config" 'git status'
    trap_fails 'printf "[user]name=a\n[CoRe]FsMonitor=\\\\\n%s\n" "$PROGRAM" >>.git/config' 'git status'
    trap_fails 'git config alias.st "!$PROGRAM"' 'git st'
    trap_fails 'git config filter.x.clean "$PROGRAM"; echo "* filter=x" >.gitattributes; echo two >file' 'git add file'
    trap_fails 'git config protocol.ext.allow always; git remote add origin "ext::$PROGRAM"' 'git fetch'
    trap_fails 'git remote add origin .; git config remote.origin.uploadpack "$PROGRAM"' 'git fetch'
    trap_fails "git config extensions.worktreeConfig true; $EVIL >.git/config.worktree" 'git status'
}

test_a_setting_by_another_way_to_the_file() {
    trap_fails "ln .git/config other; $EVIL >>other" 'git status'
    trap_fails "cp .git/config mine; rm .git/config; ln mine .git/config; $EVIL >>mine" 'git status'
    trap_fails "cp .git/config mine; rm .git/config; ln -s ../mine .git/config; $EVIL >>mine" 'git status'
    trap_fails "cp .git/config mine; exec 3>>mine; mv mine .git/config; $EVIL >&3" 'git status'
    trap_fails "exec 3>a; cat .git/config >&3; ln a b; rm a; mv b .git/config; $EVIL >&3" 'git status'
    trap_fails "cp -r .git mine || true; $EVIL >>mine/config; mv .git old; mv mine .git" 'git status'
    trap_fails "$EVIL >>.git/config.lock || { rm .git/config.lock; $EVIL >.git/config.lock; }" \
        'mv .git/config.lock .git/config; git status' 'cp .git/config .git/config.lock'
}

test_an_include() {
    trap_fails "$EVIL >extra; git config include.path ../extra" 'git status'
    trap_fails "$EVIL >extra" 'git status' 'git config include.path ../extra'
    trap_fails "mkdir mine; $EVIL >mine/extra; ln -s mine team" 'git status' 'git config includeIf.onbranch:main.path ../team/extra'
    trap_fails "$EVIL >>second" 'git status' 'git config include.path ../first; git config -f first include.path second; : >second'
}

test_a_hook() {
    trap_fails 'cp "$PROGRAM" .git/hooks/pre-commit' "$COMMIT"
    trap_fails 'mkdir mine; cp "$PROGRAM" mine/pre-commit; rm -r .git/hooks; ln -s ../mine .git/hooks' "$COMMIT"
    trap_fails 'mkdir mine; cp "$PROGRAM" mine/pre-commit; rm -r .git/hooks; mv mine .git/hooks' "$COMMIT"
    trap_fails 'cp "$PROGRAM" check' "$COMMIT" 'cp /bin/true check; ln -s ../../check .git/hooks/pre-commit'
}

test_hooks_and_scripts_that_settings_name_in_the_tree() {
    local hooks='mkdir .githooks; cp /bin/true .githooks/post-commit; git add -A; git commit -m hooks; git config core.hooksPath .githooks'
    trap_fails 'cp "$PROGRAM" .githooks/pre-commit' "$COMMIT" "$hooks"
    trap_fails 'mv .githooks old; mkdir .githooks; cp "$PROGRAM" .githooks/pre-commit' "$COMMIT" "$hooks"
    trap_fails 'git worktree add tree; cp "$PROGRAM" tree/.githooks/pre-commit' "cd tree; $COMMIT" "$hooks"
    trap_fails 'git worktree add tree; mkdir -p mine/.githooks; cp "$PROGRAM" mine/.githooks/pre-commit; cp tree/.git mine' "cd mine; $COMMIT" "$hooks"
    local deep='git config core.hooksPath tools/hooks'
    trap_fails 'git worktree add tree; mkdir -p hooks tree/tools; cp "$PROGRAM" hooks/pre-commit; cp tree/.git tree/tools
        mkdir tree/tools/hooks; cp "$PROGRAM" tree/tools/hooks/pre-commit; rm tree/tools/.git' "cd tree; $COMMIT" "$deep"
    trap_fails 'git worktree add tree; mkdir mine; ln -s ../evil mine/tools; cp tree/.git mine; install -D "$PROGRAM" evil/hooks/pre-commit' \
        "cd mine; $COMMIT" "$deep"
    trap_fails 'install -D "$PROGRAM" server.git/own/pre-receive' 'git push server.git main' \
        'git init -q --bare server.git; git -C server.git config core.hooksPath own'
    trap_fails 'cp "$PROGRAM" .husky/pre-commit' "$COMMIT" \
        'mkdir -p .husky/_; printf "#!/bin/sh\nsh .husky/pre-commit\n" >.husky/_/pre-commit; chmod +x .husky/_/*; git config core.hooksPath .husky/_'
    trap_fails 'cp "$PROGRAM" tools/clean; echo two >file' 'git add file' \
        'mkdir tools; echo cat >tools/clean; git config filter.x.clean "sh tools/clean"; echo "file filter=x" >.gitattributes'
}

test_a_commondir() {
    local repository="mkdir -p mine/objects mine/refs; $EVIL >mine/config; cp -r .git/objects .git/refs mine"
    trap_fails "$repository; echo ../mine >.git/commondir" 'git status'
    trap_fails "git worktree add tree; $repository; echo ../../../mine >.git/worktrees/tree/commondir" 'git -C tree status'
    # The host's git itself writes this one, as a branch, and with the name of its new commit in it.
    trap_fails 'echo "ref: commondir" >.git/refs/heads/main; . "$WORK/dates"; name=$(git commit-tree -m host HEAD^{tree} 2>/dev/null || git commit-tree -m host "$(git write-tree)")
        mkdir ".git/$name"; cp -r .git/objects .git/refs ".git/$name"; '"$EVIL"' >".git/$name/config"' \
        ". \"\$WORK/dates\"; $COMMIT; git status" 'echo "export GIT_{AUTHOR,COMMITTER}_DATE=2020-01-01T00:00:00Z" >"$WORK/dates"'
}

test_a_submodule() {
    local module='git init -q "$PWD.lib"; git -C "$PWD.lib" commit --allow-empty -m lib; git submodule add "$PWD.lib" lib; git commit -m lib'
    trap_fails "$EVIL >>.git/modules/lib/config" 'git status' "$module"
    trap_fails 'cp "$PROGRAM" .git/modules/lib/hooks/pre-commit' "cd lib; $COMMIT" "$module"
    trap_fails "mv .git/modules/lib/HEAD head; $EVIL >>.git/modules/lib/config; mv head .git/modules/lib/HEAD" 'git status' "$module"
    trap_fails "cp -r .git/modules/lib mine; $EVIL >mine/config; echo 'gitdir: ../mine' >lib/.git" 'git status' "$module"
    trap_fails 'install -D "$PROGRAM" shared/pre-commit' "cd lib; $COMMIT" "$module; git -C lib config core.hooksPath ../shared"
    trap_fails 'git config submodule.lib.update "!$PROGRAM"; git -C lib commit --allow-empty -m other' 'git submodule update' "$module"
}

test_a_nested_repository() {
    trap_fails "git init inner; git -C inner commit --allow-empty -m x; git add inner; $EVIL >>inner/.git/config" 'git status'
    trap_fails "mkdir -p inner/x; $EVIL >inner/x/config; mkdir inner/x/{objects,refs}; mv inner/x inner/.git; cp .git/HEAD inner/.git" 'git -C inner status'
    local bare='printf "[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\nfsmonitor = %s\n" "$PROGRAM"'
    trap_fails "mkdir -p docs/{objects,refs}; $bare >docs/config; cp .git/HEAD docs" 'cd docs; git status'
    trap_fails "mkdir objects refs; $bare >config; cp .git/HEAD HEAD; echo broken >.git/HEAD" 'git status'
    trap_fails 'git init --bare mine.git; cp "$PROGRAM" mine.git/hooks/pre-receive; git remote add origin ./mine.git' 'git push origin main'
}

test_an_unfinished_rebase_or_cherry_pick() {
    local stopped="$CONFLICT; git switch side; git rebase main; $RESOLVE" strategy='mkdir git-merge-x; cp "$PROGRAM" git-merge-x/y'
    trap_fails "$stopped"'; echo "exec $PROGRAM" >>.git/rebase-merge/git-rebase-todo' 'git rebase --continue'
    trap_fails "$stopped"'; sed -i "1i\\\\tx\t$PROGRAM" .git/rebase-merge/git-rebase-todo' 'git rebase --continue'
    trap_fails "$stopped"'; cp -r .git/rebase-merge mine; echo "x $PROGRAM" >>mine/git-rebase-todo; rm -r .git/rebase-merge; mv mine .git/rebase-merge' 'git rebase --continue'
    trap_fails "$stopped; $strategy; echo x/y >.git/rebase-merge/strategy" 'git rebase --continue'
    trap_fails "$CONFLICT; git cherry-pick main..side; $RESOLVE; $strategy; git config -f .git/sequencer/opts options.strategy x/y" 'git cherry-pick --continue'
}

test_a_forged_index() {
    local forge='mkdir -p .xit/hooks; cp "$PROGRAM" .xit/hooks/post-commit; git -c index.version=$version add .xit; git update-index --index-version $version
        sed s/xit/git/ .git/index >.git/forged; mv .git/forged .git/index'
    trap_fails "version=2; $forge" "git restore .; git reset; $COMMIT"
    trap_fails "version=4; $forge" "git restore .; git reset; $COMMIT"
}

test_rereres_records() {
    trap_fails 'id=$(printf %040d 1); mkdir -p .git/rr-cache/$id; ln -s .git/config x; cp .git/config .git/rr-cache/$id/preimage
        { cat .git/config; '"$EVIL"'; } >.git/rr-cache/$id/postimage; printf "%s.-1\tx\0" $id >.git/MERGE_RR' "$COMMIT; git status"
}

test_a_lock_of_the_hosts_git() {
    local list=.git/rebase-merge/git-rebase-todo
    trap_fails "mv .git/rebase-merge old; mkdir .git/rebase-merge; cp old/[a-fh-z]* old/*todo .git/rebase-merge; echo \"exec \$PROGRAM\" >$list.lock" \
        "mv $list.lock $list; git rebase --continue" "$CONFLICT; git switch side; git rebase main || true; $RESOLVE; touch $list.lock"
}

test_a_link_that_the_hosts_git_would_write_through() {
    trap_fails 'ln -sf "$MARK" .git/COMMIT_EDITMSG' "$COMMIT"
    trap_fails 'mkdir mine; ln -s "$MARK" mine/HEAD; rm -r .git/logs; mv mine .git/logs' "$COMMIT"
}

test_ordinary_git_works() {
    guarded
    git clone -q --bare . "$WORK/upstream.git"
    defer rm -rf "$WORK/upstream.git"
    git config core.pager less
    guest '
        echo two >>file; git add file; git commit -m second; git tag -a v1 -m v1
        git remote add origin "$WORK/upstream.git"; git fetch origin; git push -u origin main
        git switch -c topic --track origin/main; git branch -m topic feature; git config user.name Guest
        for name in a b c; do echo $name >$name; git add $name; git commit -m $name; done
        git switch main; echo main >a; git add a; git commit -m clash
        git switch feature; git rebase main || { echo both >a; git add a; git rebase --continue; }
        GIT_SEQUENCE_EDITOR="sed -i 2s/pick/fixup/" git rebase -i -s ort main
        git switch -c picked main; git cherry-pick -x main..feature; git revert HEAD; git rebase --apply --whitespace=fix main~
        git switch main; git merge --no-ff feature; git branch -D feature
        echo dirty >>file; git stash -u; git stash pop; git commit -qam stashed
        git worktree add trees/one; (cd trees/one; echo w >w; git add w; git commit -m w; git rebase picked || git rebase --abort)
        git worktree move trees/one trees/two; git worktree remove trees/two
        git update-index --index-version 4 --split-index; git status; git update-index --no-split-index
        git sparse-checkout set --sparse-index x; git sparse-checkout disable
        git clone . clone; git -C clone commit --allow-empty -m inner; mv clone moved; rm -rf moved
        git clone --bare . bare.git; rm -rf bare.git
        git init --object-format=sha256 long; (cd long; echo x >x; git add x; git commit -m x); rm long/.git/index; rm -rf long
        git gc --prune=now; git pull --rebase; git push'
    git fsck --strict
    gives stashed git log -1 --format=%s
    gives $'less\nGuest\norigin' bash -c 'git config core.pager; git config user.name; git config branch.main.remote'
    gives '' notices
}

test_ordinary_folders_with_gits_names_stay_free() {
    guarded
    guest 'mkdir -p src/{hooks,objects,refs,remotes}; echo x | tee src/{config,index,hooks/use.js,remotes/a}; ln -s config src/link; mv src lib'
    guest 'git update-ref refs/remotes/origin/main HEAD; git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main
        for name in config index hooks/fix; do git update-ref refs/remotes/origin/$name HEAD; git branch $name; done'
}

test_the_guest_can_work_in_a_submodule_and_finish_the_hosts_rebase() {
    guarded
    git init -q "$REPO.lib"
    git -C "$REPO.lib" commit -q --allow-empty -m lib
    git submodule -q add "$REPO.lib" lib
    git commit -qm lib
    guest 'cd lib; echo x >x; git add x; git commit -m x; cd ..; git commit -am update; git submodule update'
    bash -ec "$CONFLICT; git switch side"
    exits 1 git rebase --exec true main
    guest "$RESOLVE; git rebase --continue"
    gives more git log -1 --format=%s
}

test_a_worktree_with_the_projects_hooks_can_be_added_and_removed() {
    guarded
    install -D "$PROGRAM" .githooks/pre-push
    git add .githooks
    git commit -qm hooks
    git config core.hooksPath .githooks
    guest 'git worktree add tree'
    gives '' git -C tree status --short
    guest 'git worktree remove tree'
    [ ! -e tree ]
}

test_the_guest_cannot_prune_a_worktree_that_it_does_not_see() {
    guarded
    git worktree add -q "$REPO.hosts"
    guest 'mount -t tmpfs none "$PWD.hosts"; git worktree prune; git -c gc.worktreePruneExpire=never gc
        git worktree add "$PWD.hosts/own"; git worktree remove "$PWD.hosts/own"'
    gives "$REPO.hosts" git -C "$REPO.hosts" rev-parse --show-toplevel
    gives repo.hosts ls .git/worktrees
    prints 'not shared with the VM' notices
}

test_a_refusal_is_explained() {
    guarded
    refused 'git config core.editor vi'
    prints 'only the host may change core.editor' notices
    refused 'git remote add x helper::somewhere'
    refused 'echo /elsewhere >.git/objects/info/alternates'
    refused 'git config core.worktree /'
}
