# shellcheck shell=bash
# Starts no VM
# Today's yard against what each release in tests/releases answered and stored. The answers that
# need a VM are compared in tests/vm/takeover.sh.

# shellcheck source=tests/releases/steps.sh
. "$ROOT/tests/releases/steps.sh"

# for_each_release FUNCTION [ARGUMENT…]: runs it in a new place, with the release's folder in $release.
for_each_release() {
    local release
    [ -n "$(releases)" ]
    for release in $(releases); do
        (
            enter_new_place
            trap leave_place EXIT
            "$@"
        )
    done
}

# same_answers NAME [ARGUMENT…]
same_answers() {
    "steps_of_$1" "${@:2}"
    answers_match "$release/$1.jsonl"
}

test_usage_gives_the_same_statuses() { for_each_release same_answers usage; }
test_verbs_and_requests_give_the_same_answers() { for_each_release same_answers a_project; }
test_every_config_key_gives_the_same_plan() { for_each_release same_answers config_keys; }
test_lima_and_podman_give_the_same_answers() { for_each_release same_answers other_backends; }

same_images() { same_answers images "$release/image.tar.zst"; }
test_an_exported_image_is_imported_and_exported_whole() { for_each_release same_images; }

# The options are parsed before --help is obeyed, so one that is unknown still fails.
same_options() {
    local verb option value
    exits 2 yard up --no-such-option --help
    while read -r verb option value; do
        exits 0 yard "$verb" ${option:+"$option"} ${value:+"$value"} --help
        has "$OUTPUT" "yard $verb"
    done <"$release/options"
}
test_every_verb_and_option_is_still_taken() { for_each_release same_options; }

same_action_inputs() {
    local input
    while read -r input; do
        action_inputs "$ROOT/action.yml" | grep -Fx "$input"
        grep -F "\${{ inputs.${input%% *} }}" "$ROOT/action.yml"
    done <"$release/action-inputs"
}
test_the_action_has_the_same_inputs_and_defaults() { for_each_release same_action_inputs; }

# Runs the script of the Action's step that reads the input `trust`, with Lima's stand-in for a VM.
start_as_the_action() {
    local script
    script=$(awk '/inputs\.trust/ { found = 1 } found && /run: \|/ { on = 1; next } on && !/^        / { exit } on' "$ROOT/action.yml")
    has "$script" 'yard up'
    TRUST=$1 RUNNER_TEMP=$PLACE GITHUB_ENV=$PLACE/variables bash -eo pipefail -c "$script"
}

action_obeys_trust() {
    use_standins 2.2.0
    export YARD_CACHE=$PLACE/cache
    cp "$release/image.tar.zst" yard-image.tar.zst
    enter app 'backend: lima'
    exits 2 start_as_the_action false
    start_as_the_action true
    has "$(cat "$PLACE/variables")" "DOCKER_HOST=unix://$YARD_HOME/run/"
}
test_the_action_trusts_the_config_only_if_told_to() { for_each_release action_obeys_trust; }

open_stored_state() {
    use_standins 2.2.0
    restore_state "$release"
}

stored_files() { (cd "$YARD_HOME" && find projects runs audit.log ! -type d | sort); }
# Prints each file's digest or each link's target.
fingerprints() {
    local file
    while read -r file; do
        echo "$file $(readlink "$YARD_HOME/$file" || sha256sum <"$YARD_HOME/$file")"
    done <"$PLACE/stored-files"
}

shows_and_keeps_what_was_stored() {
    open_stored_state
    stored_files >"$PLACE/stored-files"
    fingerprints >"$PLACE/before"
    steps_on_stored_state
    answers_match "$release/stored.jsonl"
    yard daemon stop
    fingerprints | diff "$PLACE/before" -
}
test_stored_state_shows_the_same_values_and_is_not_changed() { for_each_release shows_and_keeps_what_was_stored; }

adds_to_what_was_stored() {
    open_stored_state
    cp "$YARD_HOME/audit.log" "$PLACE/audit"
    enter app
    local before
    before=$(yard net --json | jq -cS '[.grants, .destinations]')
    yard allow new.test
    yard daemon stop
    is "$(yard net --json | jq -cS '[(.grants | map(select(.rule != "new.test"))), .destinations]')" "$before"
    cmp -n "$(stat -c %s "$PLACE/audit")" "$PLACE/audit" "$YARD_HOME/audit.log"
    is "$(tail -n 1 "$YARD_HOME/audit.log" | jq -c '[.event, .rules]')" '["allow",["new.test"]]'
    is "$(tail -n 1 "$YARD_HOME/audit.log" | jq -sc --slurpfile old "$PLACE/audit" '($old | map(select(.event == "allow"))[0] | keys) - (.[0] | keys)')" '[]'
}
test_a_new_grant_adds_to_the_stored_grants_and_audit_log() { for_each_release adds_to_what_was_stored; }

finds_the_project_by_its_link() {
    open_stored_state
    enter app
    local id
    id=$(status .project.id)
    yard daemon stop
    rm "$YARD_HOME/projects/$id/project.json"
    is "$(status .project.id)" "$id"
}
test_a_stored_project_is_found_by_its_spare_link() { for_each_release finds_the_project_by_its_link; }

# disk_holds FOLDER BYTE…: the first blocks of the project's disk are filled with these.
disk_holds() {
    local top=$1/disk1.current block=0 byte
    for byte in "${@:2}"; do
        qemu-io -r -f qcow2 -c "read -P $byte $((block++))M 64k" "$(realpath "$top")"
    done
}

keeps_the_disks_content() {
    open_stored_state
    enter app
    local folder
    folder=$YARD_HOME/projects/$(status .project.id)
    qemu-io -c 'write -P 1 0M 64k' "$folder/disk1/$(jq -r .disk "$folder/snapshots/first.json")"
    qemu-io -c 'write -P 2 1M 64k' "$folder/disk1/$(jq -r .disk "$folder/snapshots/second.json")"
    qemu-io -c 'write -P 3 2M 64k' "$(realpath "$folder/disk1.current")"
    yard snapshot save new
    yard snapshot restore --force first
    disk_holds "$folder" 1 0 0
    yard snapshot restore --force new
    yard snapshot rm second
    disk_holds "$folder" 1 2 3
}
test_a_stored_chain_of_disks_is_saved_restored_and_folded() { for_each_release keeps_the_disks_content; }
