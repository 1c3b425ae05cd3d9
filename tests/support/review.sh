# shellcheck shell=bash
# Drives yard-review directly. Each test has a folder of its own, in which repo/ is the user's
# checkout and tree/ the copy.
export GIT_AUTHOR_NAME=Tester GIT_AUTHOR_EMAIL=tester@yard.test
export GIT_COMMITTER_NAME=Tester GIT_COMMITTER_EMAIL=tester@yard.test
HIDE='[]' READONLY='[]'

tear_down() { :; }

begin() {
    cd "$(mktemp -d "$WORK/case.XXX")" || return
    export HOME=$PWD/home
    mkdir home repo tree
}

begin_with_git() {
    begin
    git init -q -b main repo
}

# put PATH LINE…
put() {
    mkdir -p "$(dirname "$1")"
    printf '%s\n' "${@:2}" >"$1"
}

commit() {
    git -C "$1" add -A
    git -C "$1" commit -q --allow-empty -m "${2:-Change}"
}

# review ACTION [MEMBERS], where MEMBERS are more of the request's, as JSON.
review() {
    printf '{"repo":"%s/repo","tree":"%s/tree","baseline":"%s/baseline","journal":"%s/journal","hide":%s,"readonly":%s%s}' \
        "$PWD" "$PWD" "$PWD" "$PWD" "$HIDE" "$READONLY" "${2:+,$2}" | yard-review "$1"
}

# Its files and links, on one line.
files_in() { find "$1" -name .git -prune -o ! -type d -printf '%P\n' | LC_ALL=C sort | paste -sd' '; }

# A line for each change, with a mark on those that cannot simply be taken.
changes() {
    review diff "${1:-}" | jq -r '.changes[] | [.change, .from, .path, (select(.merged) | "(merged)"),
        (select(.conflict) | "(conflict)"), (select(.refused) | "(refused)")] | map(values) | join(" ")'
}

# changes_are LINE…
changes_are() { gives "$(printf '%s\n' "$@")" changes; }

# member_of PATH MEMBER
member_of() { review diff '"patch":true' | jq -r --arg path "$1" ".changes[] | select(.path == \$path) | .$2"; }

same_files() { diff -r --no-dereference --exclude .git repo tree; }
