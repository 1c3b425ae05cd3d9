# shellcheck shell=bash disable=SC2016
# Runs as root
# Starts no VM
# `share.hide`.

# shellcheck source=tests/support/share.sh
. "$ROOT/tests/support/share.sh"
tear_down() { :; }

prepare() {
    printf '%s\n' .env '*.pem' secrets config >.gitignore
    mkdir app secrets config
    for file in .env app/.env app/tls.pem secrets/token config/master.key; do echo secret >"$file"; done
    echo example >.env.example
}

hiding() { serve '{hide: [".env*", "!.env.example", "**/*.pem", "/secrets/", "config/master.key", "later/key", "Küche"]}'; }
nothing_leaks() { exits 1 guest 'grep -rsx secret . || exit 1'; }

test_what_matches_is_absent() {
    hiding
    gives './.env.example ./.gitignore ./app ./config ./file' guest 'find . -mindepth 1 -name .git -prune -o -print | sort | xargs'
    for path in .env app/.env app/tls.pem secrets secrets/token config/master.key; do absent 'stat "$1"' "$path"; done
    gives example guest 'cat .env.example'
}

test_files_made_later_and_renamed_into_place_are_absent() {
    hiding
    echo public >draft
    gives public guest 'cat draft'
    mkdir later
    echo secret >later/key
    echo secret >draft
    mv draft .env.local
    absent 'cat later/key'
    absent 'cat .env.local'
    nothing_leaks
}

test_an_editors_copy_is_absent() {
    hiding
    for name in master.key~ .master.key.swp '#master.key#' master.key___jb_tmp___; do echo secret >"config/$name"; done
    gives '' guest 'ls -A config'
}

test_another_spelling_is_absent() {
    hiding
    # A Kelvin sign, a decomposed letter, a joiner that cannot be seen, and a dot that Windows drops.
    for name in .ENV SECRETS/x config/master.$'\u212a'ey Ku$'\u0308'che KÜCHE tls.p$'\u200d'em tls.pem.; do
        mkdir -p "$(dirname "$name")"
        echo secret >"$name"
        absent 'cat "$1"' "$name"
    done
    refused 'touch .Env.new'
}

test_no_link_leads_to_one() {
    hiding
    ln -s .env by-host
    absent 'cat by-host'
    absent 'ln -s secrets/token by-guest; cat by-guest'
    absent 'ln .env hard'
    ln .env second-name
    absent 'cat second-name'
    refused 'echo mine >second-name'
    nothing_leaks
}

test_a_link_that_the_guest_prepared_ends_when_the_host_hides_the_file() {
    hiding
    guest 'echo template >template; ln template kept; cat kept'
    mv template .env.local
    echo secret >.env.local
    nothing_leaks
}

test_a_file_that_the_guest_holds_open_ends_when_the_host_hides_it() {
    hiding
    mkfifo "$WORK/opened" "$WORK/moved"
    echo public >draft
    background guest 'exec 3<>draft; echo >"$1/opened"; read -r _ <"$1/moved"; cat <&3 || true; echo mine >&3' "$WORK" >"$WORK/said" 2>&1
    read -r _ <"$WORK/opened"
    mv draft .env.local
    echo secret >.env.local
    echo >"$WORK/moved"
    ends_with 1 $!
    lacks "$(<"$WORK/said")" secret
    gives secret cat .env.local
}

test_a_parent_cannot_be_renamed_or_forged() {
    hiding
    refused 'mv config open'
    refused 'mv app other'
    refused 'mkdir mine; echo x >mine/key; mv -T mine later'
    refused 'ln -s mine later'
    guest 'rm mine/key; mv mine later'
}

test_the_guest_cannot_create_replace_or_delete_one() {
    hiding
    local change
    for change in 'echo mine >.env' 'echo mine >.env.new' 'mkdir secrets' 'ln -s file new.pem' 'ln file new.pem' 'mkfifo new.pem' \
        'cp file mine; mv mine .env' 'mv file app/new.pem'; do
        refused "$change"
    done
    absent 'rm .env'
    fails_with 'not empty' guest 'rm -r app'
    is "$(cat .env app/.env app/tls.pem | xargs)" 'secret secret secret'
}

test_a_worktree_hides_the_same_and_cannot_stop_being_one() {
    hiding
    git worktree add -q tree
    mkdir tree/secrets
    echo secret >tree/secrets/token
    absent 'ls tree/secrets'
    for change in 'rm tree/.git' 'mv tree/.git tree/other' ': >tree/.git' 'mv tree elsewhere'; do refused "$change"; done
    nothing_leaks
}

test_a_worktree_is_one_however_its_pointer_is_spelled() {
    hiding
    guest 'git worktree add -q tree; echo "gitdir: $PWD/.git/worktrees/tree/." >tree/.git'
    mkdir tree/secrets
    absent 'ls tree/secrets'
}

test_patterns_do_not_reach_into_the_git_folder() {
    serve '{hide: ["config", "logs/", "index"]}'
    guest 'echo two >>file; git commit -qam second'
    gives second git log -1 --format=%s
}

test_no_event_names_one() {
    hiding
    background "$ROOT/build/watch-events" "$MOUNT/0" >"$WORK/events"
    eventually prints ready cat "$WORK/events"
    echo secret >.env.local
    mv .env.local .env.other
    touch last
    eventually prints 'create last' cat "$WORK/events"
    file_lacks "$WORK/events" .env
}

# hides_as_git_ignores PATTERNS, one on each line.
hides_as_git_ignores() {
    local name
    serve "{hide: $(jq -Rnc '[inputs]' <<<"$1")}"
    rm -r ./* .gitignore .env*
    git rm -qr --cached .
    mkdir -p {a,b,c}/{a,b,c}
    for name in a b c ax cy zz '#'; do touch {.,a,b,c,{a,b,c}/{a,b,c}}/"$name"; done
    echo "$1" >.git/info/exclude
    is "$(cd "$MOUNT/0" && find . -name .git -prune -o -type f -printf '%P\n' | sort)" "$(git ls-files --others --exclude-standard | sort)"
}

test_patterns_mean_what_they_do_to_git() {
    local patterns=(a '/b' 'c/' 'a/*/c' '**/b/c' 'b/**' 'c/**/a' '[ab]x' '?y' '*z' '!a' '!b/a' 'b/*' '\#') list
    RANDOM=7
    for _ in {1..30}; do
        list=${patterns[RANDOM % ${#patterns[@]}]}$'\n'${patterns[RANDOM % ${#patterns[@]}]}$'\n'${patterns[RANDOM % ${#patterns[@]}]}
        exits 0 hides_as_git_ignores "$list"
    done
}
