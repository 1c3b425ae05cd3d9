# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the guest's shell
# Workspaces on real VMs. tests/review has the copy, the diff and the apply in depth.

# shellcheck source=tests/support/network.sh
. "$ROOT/tests/support/network.sh"

config() {
    echo "{secrets: [KEY], network: {mode: allowlist, allow: [$1]},
        share: {hide: [.env], readonly: [ci], guestOnly: [cache], git: guarded},
        mounts: [{location: $WORK/data}, {location: $WORK/above}]}"
}

commit() { git -c user.name=me -c user.email=me@site.test commit -q "$@"; }

# The workspace "a" starts from a snapshot in which a container serves a volume.
set_up() {
    mkdir -p "$WORK"/{data,above}
    echo shared >"$WORK/data/file"
    yard secret set KEY --host api.wild.test <<<sk-madeUpForThisTest0123456789
    project above/app "$(config site.test)"
    mkdir ci
    printf '%s\n' one two three four five | tee file ci/check >/dev/null
    printf '%s\n' '*.log' cache >.gitignore
    git add -A
    commit -m First
    echo uncommitted | tee draft .env ignored.log >/dev/null
    up --trust
    docker run -d --init -p 8080:80 -v site:/site localhost/busybox sh -c '[ -e /site/word ] || echo seeded >/site/word; httpd -f -h /site'
    eventually gives seeded fetch localhost:8080/word
    yard snapshot save seeded
    yard workspace new a --from seeded
}

enter() { cd "$WORK/above/app" || return; }
in_a() { yard -w a box -- sh -ec "$1" sh "${@:2}"; }
listed() { yard workspace ls --json | pick ".[] | select(.name == \"$1\") | $2"; }
port_of() { listed "$1" '.ports[] | select(.guest_port == 8080) | .host_port'; }
serves() { gives "$2" fetch "localhost:$(port_of "$1")/word"; }
changed() { yard workspace diff "$1" --json | jq -r '.changes | map(.path) | join(" ")'; }
a_reaches() { gives 'hello from the world' in_a "curl -fsS --max-time 30 $1"; }

test_it_has_the_working_tree_at_the_same_path_and_not_the_repo() {
    enter
    gives "$PWD" in_a pwd
    gives '.git .gitignore cache ci draft file yard.yaml' in_a 'LC_ALL=C ls -A | xargs'
    gives '?? draft' in_a 'git status --porcelain'
    defer rm later
    echo later >later
    gives shared in_a 'cat "$1"' "$WORK/data/file"
    prints "does not get the mount $WORK/above" yard -w a up
    gives '' yard -w a box --root -- find / '(' -path /proc -o -path /sys -o -path /usr ')' -prune -o '(' -name later -o -name ignored.log ')' -print
    fails_with 'ci/check' in_a 'echo more >>ci/check'
    gives '' changed a
}

test_its_stack_is_seeded_and_its_own_on_another_port() {
    enter
    eventually serves a seeded
    differs "$(port_of a)" 8080
    prints "$(port_of a)->8080" yard workspace ls
    eval "$(yard -w a env)"
    prints ":$(port_of a)" docker port "$(docker ps -q)"
    docker exec "$(docker ps -q)" sh -c 'echo own >/site/word'
    defer docker exec "$(docker ps -q)" sh -c 'echo seeded >/site/word'
    serves a own
    gives seeded fetch localhost:8080/word
}

test_it_follows_the_projects_policy_and_not_its_own_config() {
    enter
    gives "$(yard secret ls --json | pick '.secrets[0].placeholder')" in_a 'echo "$KEY"'
    in_a 'cp yard.yaml /tmp/kept && echo "network: {mode: open}" >yard.yaml'
    defer in_a 'cp /tmp/kept yard.yaml'
    gives false eval 'yard -w a status --json | pick .config_pending'
    a_reaches site.test
    local ssh=(ssh -F "$WORK/ssh_config" yard-app-a)
    yard -w a ssh-config >"$WORK/ssh_config"
    # One session lasts through both changes, so that no request of its own brings them in.
    coproc "${ssh[@]}" 'while read -r _; do curl -fsS --max-time 30 site.test >/dev/null 2>&1 && echo reached || echo refused; done'
    try() { echo >&"${COPROC[1]}" && read -r answer <&"${COPROC[0]}" && is "$answer" "$1"; }
    try reached
    configure_for_test "$(config other.test)"
    try refused
    yard allow site.test
    try reached
}

test_changes_are_reviewed_merged_applied_and_undone() {
    enter
    in_a 'sed -i s/one/first/ file && echo new >added && echo output | tee build.log cache/kept'
    sed -i s/five/last/ file
    gives 'added file' changed a
    prints '+first' yard workspace diff a
    fails_with '2 unapplied changes' yard workspace rm a
    fails_with '2 unapplied changes' yard -w a rm --force
    gives running listed a .state
    yard workspace apply a
    gives 'first two three four last' xargs <file
    gives '' changed a
    yard workspace undo a
    gives 'one two three four last' xargs <file
    gives 'added file' changed a
    yard -w a workspace apply
    gives new cat added
}

test_it_outlasts_yardd_and_the_end_of_its_vm() {
    enter
    in_a 'echo kept >notes'
    defer in_a 'rm notes'
    local port
    eventually serves a seeded
    port=$(port_of a)
    kill_daemon
    eventually gives "$port" port_of a
    gives kept in_a 'cat notes'
    yard down --all
    yard daemon stop
    gives stopped listed a .state
    gives notes changed a
    yard snapshot rm seeded
    in_a 'podman start --all'
    eventually serves a seeded
    gives "$port" port_of a
}

test_bad_requests_are_explained_and_leave_nothing() {
    enter
    local name
    for name in '' ../b -b 'b c' "$(printf 'b%.0s' {1..41})"; do
        fails_with 'cannot name a workspace' yard workspace new -- "$name"
    done
    fails_with 'there is a workspace a already' yard workspace new a
    fails_with missing yard workspace new b --from missing
    fails_with 'has no workspace "b"' yard -w b status
    fails_with '-w needs the name' yard -w '' status
    fails_with 'not a workspace' yard -w a init
    fails_with 'only for `yard workspace new`' yard workspace rm a --from seeded
    fails_with 'still has the workspace a' yard rm --force
    gives 2 eval 'ls "$YARD_HOME/projects" | wc -l'
}

test_removal_takes_force_only_where_work_would_be_lost() {
    enter
    yard workspace new b
    yard -w b box -- git -c user.name=me -c user.email=me@site.test commit -q --allow-empty -m Second
    fails_with 'has commits that the repo lacks' yard workspace rm b
    yard rm --force "$(listed b .id)"
    yard workspace new b
    prints '(workspace b)' yard ls
    yard workspace rm b
    gives "remove b $(status .project.id)" eval 'yard audit --json | pick ".[-1] | .event, .workspace, .project" | xargs'
    gives a eval 'yard workspace ls --json | pick ".[].name"'
    gives 2 eval 'ls "$YARD_HOME/projects" | wc -l'
}

# tests/cli/git-remote.sh has this in depth.
test_its_commits_are_fetched_and_checked() {
    enter
    defer in_a 'rm -f .git/refs/heads/good .git/refs/heads/bad .git/refs/tags/planted'
    defer git update-ref -d refs/remotes/a/good
    in_a 'git branch good "$(git -c user.name=me -c user.email=me@site.test commit-tree -p HEAD -m Work "HEAD^{tree}")"
        git tag planted good
        printf "tree %s\nauthor me 1 +0000\ncommitter me 1 +0000\n\nBad\n" "$(git rev-parse "HEAD^{tree}")" |
            git hash-object -t commit -w --literally --stdin >.git/refs/heads/bad'
    git -C ci fetch yard::a good:refs/remotes/a/good
    gives Work git log -1 --format=%s a/good
    gives '' git tag
    fails_with missingEmail git -c fetch.fsckObjects=false fetch yard::a bad
    fails_with 'has no workspace "b"' git fetch yard::b
}
