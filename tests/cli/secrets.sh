# shellcheck shell=bash
# shellcheck disable=SC2016 # some commands are for yard to run
# Starts no VM
# `yard secret`, and what a start says of a secret that it cannot have.

VALUE=sk-ant-api03-madeUpForThisTest0123456789

after_each() { rm -rf "$YARD_HOME/secrets"; }

set_key() { yard secret set KEY --host api.wild.test "$@"; }
field() { yard secret ls --json | pick ".secrets[0].$1"; }
files_with_the_value() { grep -rlF -D skip "$VALUE" "$YARD_HOME" || true; }

test_a_secret_is_listed_without_its_value_and_removed() {
    prints 'There is no secret yet' yard secret ls
    prints 'goes only to api.wild.test, other.test:8443, in the header x-api-key' \
        yard secret set ANTHROPIC_API_KEY --host API.wild.test. other.test:8443 <<<"$VALUE"
    prints 'api.wild.test, other.test:8443' yard secret ls
    exits 0 yard secret ls --json
    lacks "$OUTPUT" "${VALUE:13}"
    has "$(field placeholder)" sk-ant-api03-
    gives "$YARD_HOME/secrets/ANTHROPIC_API_KEY.json" files_with_the_value
    gives '700 600' xargs < <(stat -c %a "$YARD_HOME/secrets" "$YARD_HOME"/secrets/*)
    yard secret rm ANTHROPIC_API_KEY
    gives '' files_with_the_value
    fails_with 'there is no secret ANTHROPIC_API_KEY' yard secret rm ANTHROPIC_API_KEY
    gives 'secret-set secret-remove' xargs < <(yard audit --all --json -n 2 | pick '.[].event')
}

test_a_value_from_a_file_a_variable_or_a_command_is_not_stored() {
    printf '\xef\xbb\xbf%s\r\n' "$VALUE" >key
    set_key --file key
    gives "$WORK/key" field origin
    SOURCE=$VALUE set_key --env SOURCE
    SOURCE=$VALUE set_key --command 'echo "$SOURCE"; pwd >"$WORK/folder"'
    gives "$HOME" cat folder
    gives '' files_with_the_value
}

test_the_placeholder_stays_while_the_shape_does() {
    set_key <<<"$VALUE"
    local first
    first=$(field placeholder)
    set_key <<<"${VALUE/made/MADE}"
    gives "$first" field placeholder
    prints 'has a new placeholder' set_key <<<ghp_anotherShape12345
    has "$(field placeholder)" ghp_
}

test_bad_input_changes_nothing_and_is_not_repeated() {
    set_key <<<"$VALUE"
    cp "$YARD_HOME/secrets/KEY.json" before
    fails_with 'has no host' yard secret set KEY <<<"$VALUE"
    fails_with 'is a URL' set_key --host https://other.test <<<"$VALUE"
    fails_with 'is an address' set_key --host 203.0.113.10 <<<"$VALUE"
    fails_with 'top-level domain' set_key --host '*.test' <<<"$VALUE"
    fails_with "a header's name" set_key --header $'X: 1\r\nY' <<<"$VALUE"
    fails_with 'cannot carry a secret' set_key --header Host <<<"$VALUE"
    fails_with 'give only one' set_key --env A --file b
    fails_with 'the value is empty' set_key </dev/null
    fails_with 'standard input' set_key </dev/zero
    fails_with 'No such file' set_key --file absent
    fails_with 'not a regular file' set_key --file /dev/zero
    fails_with 'the variable ABSENT is not set' set_key --env ABSENT
    fails_with "the command's output" set_key --command yes
    fails_with 'cannot name a secret' yard secret rm ../KEY
    local words
    for words in "KEY=$VALUE" "KEY $VALUE" "KEY --command=echo\ $VALUE\;false"; do
        fails_with yard: eval "yard secret set $words --host api.wild.test"
        lacks "$OUTPUT" "$VALUE"
    done
    cmp before "$YARD_HOME/secrets/KEY.json"
}

test_a_damaged_or_newer_file_is_named_and_not_quoted() {
    set_key <<<"$VALUE"
    echo "{\"value\" \"${VALUE:13:12}\"}" >"$YARD_HOME/secrets/KEY.json"
    prints 'KEY.json is damaged' yard secret ls
    lacks "$OUTPUT" "${VALUE:13:12}"
    echo '{"version": 2}' >"$YARD_HOME/secrets/KEY.json"
    fails_with 'written by a newer yard' set_key <<<"$VALUE"
}

test_a_repo_can_only_name_a_secret_and_gets_it_only_with_trust() {
    set_key --command "touch \"$WORK/ran\"; echo any-value"
    rm ran
    project asking 'secrets: [KEY]'
    fails_with 'the VM can use your secret KEY' yard up
    exits 125 yard box true
    prints 'secrets      KEY' yard up --dry-run
    [ ! -e "$WORK/ran" ]
    project asking 'secrets: [{name: KEY, command: "touch ran"}]'
    exits 2 yard trust
}

test_a_start_fails_clearly_without_its_secret() {
    project lacking 'secrets: [KEY]'
    prints 'which is not defined' yard trust
    fails_with 'yard secret set KEY --host HOST' yard up

    echo "$VALUE" >"$WORK/key"
    set_key --command 'cat "$WORK/key"'
    rm "$WORK/key"
    fails_with 'cannot read the secret KEY: the command failed with status 1' yard up
    has "$OUTPUT" 'No such file'
    SOURCE=$VALUE set_key --env SOURCE
    fails_with 'cannot read the secret KEY: the variable SOURCE is not set' yard run true
    yard daemon stop
    fails_with 'the variable SOURCE is not set' yard box true
    gives stopped status .state
}

test_a_file_that_the_vm_could_read_or_swap_is_refused() {
    project holding 'secrets: [KEY]'
    yard trust
    echo "$VALUE" | tee key >"$WORK/key"
    ln -s "$WORK" link
    ln -s "$PWD/key" "$WORK/into-the-repo"
    local file
    for file in key link/key "$WORK/into-the-repo"; do
        fails_with "lies in $PWD, which the VM has" set_key --file "$file"
    done
    set_key --file "$WORK/key"
    ln -sf "$PWD/key" "$WORK/key"
    fails_with "lies in $PWD, which the VM has" yard up
}

test_trust_says_where_a_secret_or_a_rule_is_of_no_use() {
    set_key <<<"$VALUE"
    project mistyped '{secrets: [KEY], network: {mode: allowlist, allow: [site.test], http: [{host: site.tset}]}}'
    prints 'a rule for site.tset, which network.allow lacks' yard trust
    has "$OUTPUT" 'the secret KEY is for api.wild.test, which network.allow lacks'
    prints 'can get round network.http' configure 'network: {http: [{host: site.test}]}'
    prints Trusted configure 'network: {mode: none}'
    lacks_message "$OUTPUT" 'for anything'
}

test_the_folder_of_secrets_cannot_be_shared() {
    set_key <<<"$VALUE"
    project greedy "mounts: [{location: $YARD_HOME/secrets}]"
    fails_with 'it holds your secrets' yard trust
}
