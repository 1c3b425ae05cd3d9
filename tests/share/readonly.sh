# shellcheck shell=bash disable=SC2016
# Runs as root
# Starts no VM
# `share.readonly`, and the host's side of `share.guestOnly`.

# shellcheck source=tests/support/share.sh
. "$ROOT/tests/support/share.sh"
tear_down() { :; }

prepare() {
    mkdir -p ci 'app/[id]' src/ci web
    for file in ci/run Makefile app/deps.lock 'app/[id]/page' open.lock web/index; do echo kept >"$file"; done
    seq 20000 >ci/large
    ln -s run ci/link
}

protecting() { serve '{readonly: ["ci", "Makefile", "deep/docs", "*.lock", "!open.lock", "app/[id]"]}'; }

test_folders_files_and_patterns_cannot_be_changed() {
    protecting
    local change
    for change in 'echo x >>Makefile' ': >Makefile' 'chmod +x Makefile' 'touch Makefile' 'rm Makefile' 'mv Makefile other' \
        'cp file new; mv new Makefile' 'ln Makefile other' 'touch ci/new' 'rm ci/run' 'mv ci other' 'touch src/new.lock' \
        'echo x >app/deps.lock' 'mv app other' 'echo x >"app/[id]/page"' 'mkdir -p deep/docs' 'mkdir MAKEFILE'; do
        readonly_to_guest "$change"
    done
    git diff --exit-code
    guest 'echo x >open.lock; touch src/ci/new src/Makefile; git add -A; git commit -qm more'
}

test_a_missing_one_cannot_be_forged() {
    protecting
    refused 'ln -s src deep'
    readonly_to_guest 'mkdir -p mine/docs; mv mine deep'
}

test_the_folder_that_an_apply_stages_in_cannot_be_changed() {
    protecting
    mkdir .yard-apply-1
    echo reviewed >.yard-apply-1/0
    local change
    for change in 'echo x >>.yard-apply-1/0' 'rm .yard-apply-1/0' 'mkdir .yard-apply-1/1' 'mv .yard-apply-1 other'; do
        readonly_to_guest "$change"
    done
    mv .yard-apply-1/0 applied
    guest 'echo x >>applied'
}

test_a_second_name_is_read_only_too() {
    protecting
    ln Makefile second-name
    readonly_to_guest 'echo x >>second-name'
    guest 'rm second-name'
    gives kept cat Makefile
}

test_it_outlasts_removal_an_editor_and_a_branch_switch() {
    protecting
    guest 'ls ci; cat Makefile'
    sed -i s/kept/edited/ Makefile
    readonly_to_guest 'echo x >>Makefile'
    git switch -qc bare
    git rm -qr ci
    git commit -qam bare
    readonly_to_guest 'mkdir -p ci; touch ci/run'
    git switch -q main
    readonly_to_guest 'echo x >>ci/run'
    readonly_to_guest 'touch ci/new'
}

test_it_holds_in_a_worktree_that_the_host_made() {
    protecting
    git worktree add -q trees/one
    for change in 'touch trees/one/ci/new' 'echo x >>trees/one/ci/run' 'rm trees/one/Makefile'; do readonly_to_guest "$change"; done
    refused 'rm trees/one/.git'
}

test_the_guest_can_add_a_worktree_and_gets_only_the_same_files_there() {
    protecting
    guest 'git worktree add -q tree'
    gives '' git -C tree status --short
    for change in 'touch tree/ci/new' 'echo x >>tree/ci/run' ': >tree/Makefile'; do readonly_to_guest "$change"; done
    rm tree/Makefile tree/ci/run
    readonly_to_guest 'echo other >tree/Makefile'
    readonly_to_guest 'printf ke >tree/ci/run'
    refused 'mkdir -p forged/ci; echo mine >forged/ci/run; cp tree/.git forged/.git'
}

test_the_guests_own_file_is_no_original_for_a_copy() {
    serve '{readonly: ["ci/*.yml"]}'
    readonly_to_guest 'echo "gitdir: $PWD/.git/worktrees/x" >ci/.git; echo mine >new.yml; echo mine >ci/new.yml'
}

test_a_guest_only_folder_is_there_and_empty_whatever_the_host_does() {
    serve '{guest_only: ["node_modules", "web/.venv"]}'
    mkdir node_modules
    touch node_modules/host
    gives '' guest 'ls -A node_modules'
    rm -r node_modules web
    gives $'.venv\nnode_modules' guest 'ls -A web; ls | grep node_'
    readonly_to_guest 'touch node_modules/guest'
    readonly_to_guest 'touch web/.venv/guest'
    fails_with busy guest 'mv web other'
    guest 'echo new >web/index'
    gives index ls -A web
    [ ! -e node_modules ]
}
