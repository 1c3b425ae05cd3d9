# shellcheck shell=bash
# The file server with no VM. This machine's kernel plays the guest's, through build/asan/share-mount.

# serve [RULES]: enters a new repository with one commit, and serves it until the test ends. RULES
# is a jq object, with members as in model/share_rules.c. `prepare`, if defined, runs before that.
serve() {
    local folder
    folder=$(mktemp -d "$WORK/s.XXX")
    REPO=$folder/repo MOUNT=$folder/mount
    mkdir "$MOUNT"
    git config --global user.name Tester
    git config --global user.email tester@example.test
    git config --global protocol.file.allow always
    git init -q -b main "$REPO"
    cd "$REPO" || return
    echo one >file
    [ "$(type -t prepare)" != function ] || prepare
    git add -A
    git commit -qm first
    jq -n --arg repo "$REPO" --arg home "$HOME" '{
        shares: [{path: $repo, writable: true, pinned: [".git"], readonly: [".git/hooks"]}],
        project: $repo, worktrees: "", home: $home, watch_limit: 1000, guards_git: false, hide: [],
        readonly: [], guest_only: [], git_files: [], git_hook_folders: [], git_scripts: []}'" + ${1:-{\}}" >"$folder/rules"
    mkfifo "$folder/pid"
    "$ROOT/build/asan/share-mount" "$folder/rules" "$MOUNT" >"$folder/pid" 2>>"$folder/log" &
    echo $! >"$folder/mounter"
    disown
    defer stop_serving "$folder"
    read -r SERVER_PROCESS <"$folder/pid" || fail "$(<"$folder/log")"
    export SERVER_PROCESS
}

stop_serving() {
    kill "$(<"$1/mounter")"
    eventually is_gone "$(<"$1/mounter")"
    ! grep -v '^notice: ' "$1/log" || fail 'the file server complained'
}

notices() { cat "$MOUNT/../log"; }

# guest SCRIPT [ARGUMENT…]: runs with the served repository at its own path, as in a VM.
guest() {
    # shellcheck disable=SC2016
    unshare --mount sh -ec 'mount --bind "$1/0" "$2"; cd "$2"; shift 2; exec bash -ec "$@"' sh "$MOUNT" "$REPO" "$1" bash "${@:2}"
}

refused() { fails_with 'Operation not permitted' guest "$@"; }
readonly_to_guest() { fails_with 'Read-only file system' guest "$@"; }
absent() { fails_with 'No such file' guest "$@"; }
