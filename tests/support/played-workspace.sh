# shellcheck shell=bash
# A workspace without a VM, whose copy a test edits as the VM would.

# with_workspace NAME [CONFIG]: a project with the workspace w, made as `workspace new` does but for its VM.
with_workspace() {
    project "$1" "${2:-cpus: 1}"
    printf '%s\n' one two three four five >file
    seq 20 >old-name
    echo gone >gone
    yard trust
    local id folder
    id=$(status .project.id)
    folder=$YARD_HOME/projects/$(md5sum <<<"$1" | cut -c1-12)
    JOURNAL=$YARD_HOME/projects/$id/journal TREE=$folder/tree BASELINE=$folder/baseline
    mkdir -p "$TREE" "$BASELINE"
    jq -n --arg repo "$PWD" --arg tree "$TREE" --arg baseline "$BASELINE" --arg journal "$JOURNAL" '$ARGS.named' |
        yard-review copy
    jq -n --arg parent "$id" '{version: 1, workspace: "w", $parent}' >"$folder/workspace.json"
}

in_copy() { (cd "$TREE" && eval "$1"); }
