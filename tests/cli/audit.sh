# shellcheck shell=bash
# Starts no VM
# `yard audit` and `yard runs verify`. tests/unit/audit.c has each kind of tampering with the log.

# tests/golden/signed-run is the folder of a real run. Later releases must go on verifying it.
SAMPLE=$ROOT/tests/golden/signed-run
RUN=$(basename "$SAMPLE"/*)
OTHER_KEY=$(printf '1%.0s' {1..64})

# Each test has a state folder of its own, with a trusted project and two grants.
with_log() {
    export YARD_HOME=$WORK/y$BASHPID
    defer yard daemon stop
    project "app$BASHPID" 'network: {mode: allowlist, allow: [site.test]}'
    yard trust
    yard allow one.test
    yard deny two.test
}

events() { yard audit --json "$@" | jq -r 'map(.event) | join(" ")'; }
verdict() { yard audit verify --json | pick "$1"; }
ask() { printf '%s\n' "$2" | socat -,ignoreeof "UNIX-CONNECT:$1"; }

test_entries_are_listed_by_project_and_in_pieces() {
    with_log
    local first=$PWD
    project $'other\e[31m' 'network: {mode: allowlist}'
    yard trust
    gives trust events
    gives 'trust allow deny trust' events --all
    prints 'other\x1b[31m' yard audit --all
    cd "$first"
    prints 'rules=["one.test"]' yard audit
    prints '--before 2' yard audit -n 2
    gives 'allow deny' events -n 2
    gives trust events --before 2
    exits 2 yard audit -n 10001
    exits 2 yard audit -n none
    exits 2 yard audit --key "$OTHER_KEY"
    exits 2 yard audit prove
}

test_a_scope_reads_only_its_projects_entries() {
    with_log
    local socket request
    background ask "$YARD_HOME/run/yardd.sock" '{"version":1,"op":"scope","permissions":["read"],"folder":"'"$PWD"'"}' >"$WORK/scope"
    eventually grep socket "$WORK/scope"
    socket=$(pick .result.socket <"$WORK/scope")
    project unseen 'network: {mode: allowlist}'
    yard trust
    is "$(ask "$socket" '{"version":1,"op":"audit"}' | pick '.result.entries | map(.event)')" '["trust","allow","deny"]'
    is "$(ask "$socket" '{"version":1,"op":"audit","limit":1}' | pick '.result | [(.entries | length), (.next | type)]')" '[1,"string"]'
    for request in '"audit","all":true' '"audit-verify"' '"audit-restart"'; do
        is "$(ask "$socket" '{"version":1,"op":'"$request"'}' | pick .code)" forbidden
    done
}

test_damage_is_named_and_a_restart_keeps_the_old_log() {
    with_log
    local key head kept
    gives 600 stat -c %a "$YARD_HOME/audit.key"
    key=$(verdict .key) head=$(verdict .head)
    prints "$head" yard audit verify --key "$key" --head "$head"
    fails_with 'not the one that you gave' yard audit verify --key "$OTHER_KEY"
    exits 2 yard audit verify --key ''
    exits 2 yard audit verify --head 3
    sed -i s/one.test/won.test/ "$YARD_HOME/audit.log"
    exits 1 yard audit verify
    has "$OUTPUT" 'line 2 was edited'
    exits 1 yard audit verify --json
    is "$(pick '[.ok, .fault.kind, .fault.line]' <<<"$OUTPUT")" '[false,"edited",2]'

    cp "$YARD_HOME/audit.log" "$WORK/damaged"
    kept=$(yard audit restart --json | pick .kept)
    cmp "$WORK/damaged" "$kept/audit.log"
    prints restarted yard audit verify --key "$key"
    is "$(yard audit --all --json | pick '.[0].fault.kind')" edited
    exits 1 yard audit verify --head "$head"
}

# The steps are those of docs/audit.md.
test_an_entry_can_be_checked_without_yard() {
    with_log
    local first second
    first=$(sed -n 1p "$YARD_HOME/audit.log") second=$(sed -n 2p "$YARD_HOME/audit.log")
    is "$(printf '%064d%s' 0 "$first" | sha256sum | cut -c1-64)" "$(pick .previous <<<"$second")"
    printf 'yard-audit-entry-1 %s' "$(printf %s "${second%,\"signature\"*}" | sha256sum | cut -c1-64)" >message
    pick .signature <<<"$second" | tr a-f A-F | basenc -d --base16 >signature
    echo "302a300506032b6570032100$(verdict .key)" | tr a-f A-F | basenc -d --base16 >key.der
    openssl pkeyutl -verify -pubin -keyform DER -inkey key.der -rawin -in message -sigfile signature
}

# As on another machine. It makes run.tar of the sample, after a command has run in the run's folder.
exported() {
    export YARD_HOME=$WORK/nowhere
    cd "$(mktemp -d -p "$WORK")"
    cp -a "$SAMPLE/$RUN" .
    (cd "$RUN" && eval "${1:-}")
    tar -cf run.tar "$RUN"
}

# has_fault KIND [OPTION…]
has_fault() {
    exits 1 yard runs verify run.tar --json "${@:2}"
    is "$(pick .fault.kind <<<"$OUTPUT")" "$1"
}

change_record() { jq "$1" record.json >../changed && mv ../changed record.json; }

test_an_exported_run_is_checked_with_no_state_folder() {
    exported
    local key
    key=$(pick .signer <"$RUN/record.json")
    prints 'proves only that the file is consistent' yard runs verify run.tar
    has "$OUTPUT" "$key"
    prints 'the key that you gave' yard runs verify run.tar --key "$key"
    has_fault other-key --key "$OTHER_KEY"
    exits 2 yard runs verify run.tar --key ''
    yard runs verify "$RUN"
    [ ! -e "$YARD_HOME" ]
}

test_each_change_to_an_exported_run_is_found() {
    local kind change
    while read -r kind change; do
        exported "$change"
        has_fault "$kind"
    done <<'END'
record-edited change_record '.status = 1'
record-edited change_record '.more = 1'
unsigned change_record 'del(.signature)'
output-edited echo >>output
output-edited rm output
results-edited echo >>results/report.txt
results-edited mv results/report.txt results/other.txt
results-edited rm results/report.txt
results-edited touch extra
results-edited ln -sfn elsewhere results/latest
END
    exported
    tar -rf run.tar "$RUN/record.json"
    has_fault results-edited
    exported
    tar -cf - "$RUN/output" >>run.tar
    has_fault output-edited
    exported
    touch stray && tar -rf run.tar stray
    fails_with "outside the run's folder" yard runs verify run.tar
}

test_a_record_saved_by_an_editor_still_holds() {
    exported "change_record .; sed -i '1s/^/\xef\xbb\xbf/; s/\$/\r/' record.json"
    yard runs verify run.tar
}

test_bad_files_get_clear_errors() {
    exported 'echo nonsense >record.json'
    fails_with 'not JSON' yard runs verify run.tar
    exported "change_record '.version = 2'"
    fails_with 'newer yard' yard runs verify run.tar
    exported 'rm record.json'
    fails_with 'no record.json' yard runs verify run.tar
    exported 'truncate -s 17M record.json'
    fails_with 'larger than 16MiB' yard runs verify run.tar
    exported
    tar -cf - "$RUN/record.json" >whole.tar
    head -c 700 whole.tar >short.tar
    fails_with 'cut short' yard runs verify short.tar
    truncate -s 100G "$RUN/output"
    tar -cSf huge.tar "$RUN"
    fails_with 'more than 1GiB' yard runs verify huge.tar
    truncate -s 100G run.tar
    fails_with 'larger than 2GiB' yard runs verify run.tar
    : >empty
    fails_with 'not a tar file' yard runs verify empty
    fails_with 'not a tar file' yard runs verify "$RUN/record.json"
    fails_with 'No such file' yard runs verify absent.tar
}

# The edited record claims to be under way, so that the next yardd ends it.
test_neither_an_export_nor_yardd_signs_an_edited_record() {
    with_log
    mkdir "$YARD_HOME/runs"
    cp -a "$SAMPLE/$RUN" "$YARD_HOME/runs"
    (cd "$YARD_HOME/runs/$RUN" && change_record ".project.path = \"$OLDPWD\"")
    yard runs export last >run.tar
    has_fault record-edited
    yard daemon stop
    (cd "$YARD_HOME/runs/$RUN" && change_record '.outcome = "running"')
    fails_with unsigned yard runs verify last
    is "$(yard audit --json | pick '.[-1] | [.event, .outcome]')" '["run-end","abandoned"]'
}

test_a_releases_record_is_reported_as_unsigned() {
    tar -cf run.tar -C "$ROOT/tests/releases/d810583/stored/y/runs" bc4915d7d82f
    has_fault unsigned
}
