# shellcheck shell=bash
# Starts no VM
# diff, apply and undo through yard and yardd. The tests edit the workspace's copy as its VM would.

# shellcheck source=tests/support/played-workspace.sh
. "$ROOT/tests/support/played-workspace.sh"

changed() { yard workspace diff w --json "$@" | jq -r '.changes | map(.path) | join(" ")'; }
contents() { find . -name .git -prune -o -printf '%p %y %m %l\n' -type f -exec cksum {} \; | sort; }
logged() { yard audit --all --json | jq -r --arg path "$PWD" "map(select(.path == \$path)) | last | $1"; }

test_git_makes_of_the_patch_what_apply_writes_and_undo_takes_it_back() {
    with_workspace whole
    in_copy 'sed -i s/one/first/ file; chmod +x file; rm gone; mv old-name new-name; ln -s file link
        mkdir new; printf "no\tline end" >"new/a b"; : >empty; echo odd >"quote\"d"'
    local before
    before=$(contents)
    cp -a . ../by-git
    yard workspace diff w | git -C ../by-git apply
    is "$(contents)" "$before"
    prints 'yard workspace undo w' yard workspace apply w
    is "$(contents)" "$(cd ../by-git && contents)"
    gives 'apply w 7' logged '"\(.event) \(.name) \(.files)"'
    gives '' changed
    prints 'undone  gone' yard workspace undo w
    is "$(contents)" "$before"
    gives undo logged .event
    prints '7 files changed' yard workspace diff w --stat
    fails_with 'no apply to undo' yard workspace undo w
}

test_what_the_projects_vm_could_not_write_is_not_applied_either() {
    mkdir -p "$WORK"/guarded/{'odd[1]',own-hooks}
    with_workspace guarded '{share: {git: guarded}, mounts: [{location: "odd[1]"}]}'
    git config core.hooksPath own-hooks
    git init -q "$WORK/library"
    git -C "$WORK/library" -c user.name=me -c user.email=me@site.test commit -q --allow-empty -m First
    git -c protocol.file.allow=always submodule add -q "$WORK/library" library
    git -C library config core.hooksPath its-hooks
    in_copy 'mkdir -p library/its-hooks; echo x >library/its-hooks/pre-commit'
    in_copy 'mkdir -p "odd[1]" odd1 own-hooks; echo x | tee "odd[1]/file" odd1/file own-hooks/pre-commit'
    yard workspace apply w
    gives odd1/file find odd* own-hooks library -type f ! -name .git
}

test_chosen_paths_and_the_digest_bound_what_is_written() {
    with_workspace chosen
    in_copy 'mkdir sub; echo a >sub/a; echo b >b'
    local digest
    digest=$(yard workspace diff w --stat | sed -n 's/^digest //p')
    in_copy 'echo other >b'
    fails_with digest yard workspace apply w --digest "$digest"
    fails_with 'the digest is empty' yard workspace apply w --digest ''
    gives 'b sub/a' changed
    yard workspace apply w sub --digest "$(yard workspace diff w sub --json | pick .digest)"
    gives a cat sub/a
    gives b changed
}

test_edits_of_the_user_are_merged_or_stop_apply_and_undo() {
    with_workspace edits
    in_copy 'sed -i s/one/first/ file; echo theirs >gone'
    sed -i s/five/last/ file
    echo mine >gone
    exits 0 yard workspace diff w --stat
    has "$OUTPUT" '! merged with your edits'
    has "$OUTPUT" '! conflict: '
    fails_with gone yard workspace apply w
    gives 'one two three four last mine' xargs < <(cat file gone)
    yard workspace apply w file
    echo more >>file
    fails_with 'file has changed since the apply' yard workspace undo w
    gives 'first two three four last more' xargs <file
}

test_risks_are_marked_and_the_trusted_config_protects_paths() {
    with_workspace marks 'share: {hide: [secret], readonly: ["*.lock"]}'
    in_copy 'echo x | tee .envrc secret a.lock'
    echo 'share: {}' >yard.yaml
    exits 0 yard workspace diff w
    has "$OUTPUT" $'# risk: your shell may load it\ndiff --git a/.envrc b/.envrc'
    has "$OUTPUT" '# refused: '
    fails_with a.lock yard workspace apply w a.lock
    prints '2 refused changes were left out' yard workspace apply w
    gives '.envrc .git file gone old-name yard.yaml' xargs < <(LC_ALL=C ls -A)
}

test_names_and_contents_cannot_control_the_terminal() {
    with_workspace terminal
    local text=$'\e[2J\r\xc2\x9b\xe2\x80\xae\xe2\x80\x8f\b' words
    printf '%s\xff\r\n' "$text" >"$TREE/name$text"$'\ndigest 0'
    ln -s "$text" "$TREE/link"
    prints '+\x1b[2J\x0d\xc2\x9b\xe2\x80\xae\xe2\x80\x8f\x08\xff\x0d' yard workspace diff w
    for words in 'diff w' 'diff w --stat' 'diff w --json' 'apply w' 'undo w'; do
        # shellcheck disable=SC2086
        exits 0 yard workspace $words
        has "$OUTPUT" '[2J'
        lacks "$OUTPUT" $'\ndigest 0'
        gives '' env LC_ALL=C tr -d '\n -~' <<<"$OUTPUT"
    done
}

test_a_long_list_comes_in_pages_and_is_applied_once() {
    with_workspace long
    in_copy 'mkdir many; seq -f many/%g 1500 | xargs touch'
    prints '1500 files changed' yard workspace apply w
    gives 1500 logged .files
    gives 1500 wc -l < <(ls many)
}

test_a_run_is_applied_and_undone_unless_it_was_made_in_a_workspace() {
    with_workspace run
    local id=0123456789ab
    local folder=$YARD_HOME/runs/$id
    mkdir -p "$folder"/changes/{tree,baseline}
    echo made >"$folder/changes/tree/made"
    jq -n --arg repo "$PWD" --arg tree "$folder/changes/tree" --arg baseline "$folder/changes/baseline" \
        --argjson since "$(date -d tomorrow +%s)123456789" \
        '$ARGS.named + {touched: ["made", "gone"], $since}' | yard-review baseline
    jq -n --arg id $id --arg path "$PWD" \
        '{version: 1, $id, project: {$path}, started: (now | todate), outcome: "exited", changes: {kept: true}}' >../record
    jq '.project.workspace = "w"' ../record >"$folder/record.json"
    fails_with 'made in the workspace w' yard runs apply $id
    cp ../record "$folder/record.json"
    prints "yard runs undo $id" yard runs apply last
    gives 'file made old-name yard.yaml' xargs < <(ls)
    gives $id logged .run
    yard runs undo $id
    gives 'file gone old-name yard.yaml' xargs < <(ls)
}

# The record is spelled out, so that later releases are held to this format too.
test_yardd_rolls_a_broken_off_apply_back_when_it_starts() {
    with_workspace broken
    yard daemon stop
    mkdir -p "$JOURNAL" .yard-apply-0123
    mv gone .yard-apply-0123/0
    printf '%s\0' yard-journal 1 apply "$BASELINE" 0123 1 \
        gone file 420 "$(echo gone | sha256sum | cut -c1-64)" absent 0 '' >"$JOURNAL/moving"
    yard ls
    gives gone cat gone
    [ ! -e .yard-apply-0123 ]
    gives apply-recover logged .event
}
