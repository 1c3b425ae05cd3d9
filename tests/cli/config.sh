# shellcheck shell=bash
# Reading yard.yaml, and the trust rule.
# Starts no VM.

planned() { yard up --dry-run --json | pick "$1"; }

test_a_mistake_names_file_line_and_spelling_and_starts_nothing() {
    project typo $'cpus: 1\nnetwrok: {mode: none}'
    exits 2 yard up
    has "$OUTPUT" "$PWD/yard.yaml:2: unknown key \"netwrok\"; did you mean \"network\"?"
    state_is absent
}

test_a_vm_larger_than_the_host_is_refused() {
    project large
    YARD_CPUS=255 exits 2 yard up
    has "$OUTPUT" "lower \`cpus\`"
    YARD_MEMORY=4TiB exits 2 yard up
    has "$OUTPUT" "lower \`memory\`"
}

test_files_are_read_as_people_save_them() {
    project saved
    local text=$'---\r\ndisk: "7 GB"\r\nnetwork:\r\n  allow: [Example.COM.]\r\n' expected='[7516192768,["example.com"]]' encoding
    for encoding in UTF-8 UTF-16LE UTF-16BE; do
        printf '\xef\xbb\xbf%s' "$text" | iconv -f UTF-8 -t "$encoding" >yard.yaml
        is "$(planned '[.disk, .network.allow]')" "$expected"
    done
    mv yard.yaml yard.yml
    is "$(planned '[.disk, .network.allow]')" "$expected"
    touch yard.yaml
    exits 2 yard up
    has "$OUTPUT" 'both yard.yaml and yard.yml'
}

test_a_config_that_is_no_plain_file_is_refused() {
    project strange
    mkfifo yard.yaml
    exits 2 yard up
    has "$OUTPUT" 'not a regular file'
    ln -sf /etc/passwd yard.yaml
    exits 2 yard up
    has "$OUTPUT" 'symbolic link'
    rm yard.yaml
    head -c 200000 /dev/zero | tr '\0' '#' >yard.yaml
    exits 2 yard up
    has "$OUTPUT" 'longer than'
}

test_a_first_config_that_widens_needs_trust() {
    mkdir -p "$WORK/library"
    project wide $'mounts: [{location: ../library, writable: true}]\nnetwork: {mode: open, hostPorts: [11434]}'
    exits 2 yard up
    has "$OUTPUT" 'yard trust'
    state_is absent
    exits 0 yard trust
    has "$OUTPUT" '+ network: {mode: open'
    has "$OUTPUT" "the VM can read and write $WORK/library"
    has "$OUTPUT" 'your private networks'
    has "$OUTPUT" 'port 11434'
    is "$(planned .network.mode)" open
    has "$(cat "$YARD_HOME/audit.log")" '"event":"trust"'
}

test_only_the_trusted_copy_counts_and_it_counts_whole() {
    project edited $'disk: 5GiB\nnetwork: {mode: none}'
    yard trust
    printf 'disk: 6GiB\nnetwork: {mode: none}\n' >yard.yaml
    is "$(planned .disk)" $((5 << 30))
    has "$(yard status)" 'has changed'
    rm yard.yaml
    is "$(planned .network.mode)" none
    has "$(yard status)" 'was deleted'
    yard trust
    is "$(planned .network.mode)" public
}

test_guest_text_cannot_rewrite_the_trust_prompt() {
    project escapes $'provision: [{script: "echo \\e[2K"}] # \xe2\x80\xae'
    exits 0 yard trust
    has "$OUTPUT" '\xe2\x80\xae'
    printf '"\\e[2Jkey": 1\n' >yard.yaml
    exits 2 yard trust
    has "$OUTPUT" '\x1b[2Jkey'
}

test_the_users_config_adds_up_and_enforces() {
    mkdir -p "$YARD_HOME"
    printf 'packages: [make]\nnetwork: {sets: {work: [a.example]}}\nenforce: {network: {mode: allowlist}}\n' >"$YARD_HOME/config.yaml"
    defer rm "$YARD_HOME/config.yaml"
    project enforced $'packages: [gcc]\nnetwork: {mode: open, allow: ["@work"]}'
    yard trust
    is "$(planned '[.packages, .network.mode]')" '[["make","gcc"],"allowlist"]'
    echo 'enforce: {network: {mode: open}}' >yard.yaml
    exits 2 yard trust
    has "$OUTPUT" enforce
}

test_a_dry_run_changes_nothing() {
    project dry 'share: {readonly: [docs]}'
    exits 0 yard up --dry-run
    has "$OUTPUT" 'writable, except docs, .git/hooks'
    state_is absent
    [ ! -e docs ]
}

test_a_guest_only_file_and_a_planted_link_are_refused() {
    project held 'share: {guestOnly: [Makefile]}'
    touch Makefile
    exits 2 yard up
    has "$OUTPUT" 'only a folder'
    mkdir -p "$WORK/secrets"
    ln -s "$WORK/secrets" vendor
    echo 'mounts: [{location: vendor}]' >yard.yaml
    exits 2 yard trust
    has "$OUTPUT" 'symbolic link'
}

test_emulation_is_refused_below_the_minimum() {
    project strict 'isolation: {minimum: vm}'
    YARD_ACCEL=tcg exits 1 yard up
    has "$OUTPUT" 'would be emulated'
    has "$(cat "$YARD_HOME/audit.log")" '"event":"start-refused"'
}

test_mounts_takes_a_plain_file_from_outside_the_project() {
    project single
    touch "$WORK/settings" inside
    mkfifo "$WORK/pipe"
    local refusal
    for refusal in '../pipe:a socket, a pipe or a device' '../missing:No such file' 'inside:cannot be a read-only file' \
        "$YARD_HOME/yardd.log:yard's state"; do
        exits 2 configure "mounts: [{location: ${refusal%%:*}}]"
        has "$OUTPUT" "${refusal#*:}"
    done
    configure 'mounts: [{location: ../settings}]'
    is "$(yard up --dry-run --json | pick '.shares[] | select(.file) | [.path, .writable]')" "[\"$WORK/settings\",false]"
}

test_share_settings_that_would_protect_nothing_are_refused() {
    project mistakes
    local row
    for row in 'hide: ["*.{pem,key}"]=braces do not list choices' "hide: [$PWD/.env]=write /.env in place of" \
        'hide: [~/.ssh]=not at your home' 'hide: [../.env]=no path in the project' 'hide: [""]=it names nothing' \
        'hide: [!.env]=put quotes around' 'readonly: [/ci]=with no "/" in front' 'git: guarded, hooks: writable=cannot be writable while'; do
        echo "share: {${row%=*}}" >yard.yaml
        fails_with "${row##*=}" yard up --dry-run --trust
    done
}
