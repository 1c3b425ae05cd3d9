#!/bin/bash
# Writes a tar stream of what a run has changed in the overlay at PROJECT, or nothing if it changed
# nothing. yardd passes this text to bash, as root in the run's VM. cli/copy/run_changes.h has the format.
#   send-changes.sh PROJECT USER_ID MOST_BYTES MOST_PATHS
# Every list here is a file of paths that begin with "./", each followed by a NUL.
set -euo pipefail
export LC_ALL=C

project=$1 user=$2 most_bytes=$3 most_paths=$4

fail() {
    echo "$1" >&2
    exit 1
}

# in_folder FOLDER COMMAND…
in_folder() (cd "$1" && exec "${@:2}")

[[ $(findmnt --noheadings --output OPTIONS --mountpoint "$project") =~ upperdir=([^,]+) ]] ||
    fail 'the throwaway layer is no longer mounted'
layer=${BASH_REMATCH[1]}
[ -n "$(ls -A "$layer")" ] || exit 0

lists=$(mktemp -d /run/yard-changes.XXXXXX)
view=$lists/view
mkdir "$view"
# The project without the guest-only folders and other shares that are mounted inside it.
mount --bind "$project" "$view"
git init --quiet --bare --template= "$lists/git"
cd "$lists"
touch files folders others ignored outermost

# Prints those of the paths on standard input that git ignores. The run's git settings are not read.
print_ignored() {
    git -C "$view" --git-dir="$lists/git" --work-tree=. -c core.excludesFile="$excludes" \
        check-ignore --no-index --stdin -z || [ $? = 1 ]
}
excludes=$view/.git/info/exclude
[ -f "$excludes" ] || excludes=/dev/null

# walk TOP START: sorts all below the folders in START into the lists files, folders, others and
# ignored. It goes a level at a time, so that it never enters an ignored folder.
walk() {
    local top=$1
    local level=$2
    while [ -s "$level" ]; do
        in_folder "$top" find -files0-from "$lists/$level" -mindepth 1 -maxdepth 1 ! -name .git -print0 | sort -z >found
        print_ignored <found >unwanted
        comm -z -23 found unwanted >wanted
        [ ! -s unwanted ] || cat unwanted >>ignored
        [ -s wanted ] || break
        in_folder "$top" find -files0-from "$lists/wanted" -maxdepth 0 \
            -type d -fprint0 "$lists/deeper" -o -type f,l -fprint0 "$lists/plain" -o -print0 >>others
        level=deeper
        cat deeper >>folders
        cat plain >>files
        [ "$(grep -zc '' files)" -le "$most_paths" ] || fail "it changed more than $most_paths paths"
    done
}

# A folder that was made anew or renamed has one of these attributes, for which tar lists a star.
print_replaced_folders() {
    tar -c -C "$layer" --no-recursion --xattrs --xattrs-include=trusted.overlay.{opaque,redirect} --null -T "$lists/folders" |
        tar -tv --xattrs --xattrs-include=trusted.overlay.{opaque,redirect} --quoting-style=escape |
        cut -c 11 | tr '\n' '\0' | paste -z -d '' - folders | sed -zn 's/^\*//p'
}

# Drops each folder that is below another. On standard input, parents come before their children.
print_outermost() {
    awk -v RS='\0' -v ORS='\0' '{
        above = $0
        while (sub(/\/[^\/]*$/, "", above))
            if (above in printed)
                next
        printed[$0]
        print
    }'
}

# A file that git tracks counts even where a pattern matches it. A project need not be a repository.
add_tracked_among_ignored() {
    local path
    sort -zu ignored | sed -z 's/^/:(literal)/' |
        setpriv --reuid="$user" --regid="$user" --clear-groups env HOME=/nonexistent \
            xargs -0 git -C "$project" ls-files -z -- >tracked 2>/dev/null || return 0
    while IFS= read -r -d '' path; do
        if [ -f "$view/$path" ] || [ -L "$view/$path" ]; then
            printf './%s\0' "$path" >>files
        elif [ ! -e "$view/$path" ]; then
            printf './%s\0' "$path" >>others
        fi
    done <tracked
}

printf '.\0' >start
walk "$layer" start
[ ! -s folders ] || print_replaced_folders | print_outermost >outermost
# The layer lacks the unchanged files of a renamed folder.
walk "$view" outermost
[ ! -s ignored ] || add_tracked_among_ignored
[ -s files ] || [ -s others ] || [ -s outermost ] || exit 0

# The others are the layer's marks for removed paths, and special files, which are not kept.
sort -zu others outermost >removed
sort -zu files >written
bytes=$(in_folder "$view" du --bytes --count-links --total --files0-from="$lists/written" | tail -n 1 | cut -f 1)
[ "$bytes" -le "$most_bytes" ] || fail "the files that it wrote are larger than $((most_bytes >> 20))MiB"
# Status 1 is for a file that a process of the run is still writing.
tar -c --hard-dereference --no-recursion removed -C "$view" --null -T "$lists/written" || [ $? = 1 ]
