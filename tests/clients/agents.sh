# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the guest's shell
# Real coding agents in the box, with keys that stay on the host. tests/clients/agents runs this.
#
# The keys are made up. They are kept in $KEYS, outside the share, and are never an argument of a program.

KEYS=$WORK/keys
PLACEHOLDERS=$WORK/placeholders
REQUESTS=$WORK/requests
AGENTS=(claude codex gemini)
declare -gA VARIABLES=([claude]=ANTHROPIC_API_KEY [codex]=OPENAI_API_KEY [gemini]=GEMINI_API_KEY)

# make_key AGENT PREFIX LENGTH
make_key() { printf %s "$2$(head -c 300 /dev/urandom | basenc --base64url -w 0 | cut -c "-$3")" >"$KEYS/$1"; }

set_up() {
    local agent
    mkdir "$KEYS" "$PLACEHOLDERS"
    make_key claude sk-ant-api03- 95
    make_key codex sk-proj- 156
    make_key gemini AIza 35
    for agent in "${AGENTS[@]}"; do
        yard secret set "${VARIABLES[$agent]}" --host "$agent.wild.test:6443" <"$KEYS/$agent"
    done
    project app 'network: {mode: allowlist, allow: ["*.wild.test:6443"]}
secrets: [ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY]'
    yard trust
    cp -a "$ROOT"/build/tools/agents/{debian/usr,node_modules} .
    up
    root_box 'cp -r --update=none usr /'
    box 'mkdir -p ~/.local/bin && ln -s "$PWD"/node_modules/.bin/* ~/.local/bin'
    for agent in "${AGENTS[@]}"; do
        yard box -- printenv "${VARIABLES[$agent]}" | tr -d '\n' >"$PLACEHOLDERS/$agent"
    done
    # Whatever the box is given is then on both disks and in memory.
    box 'env | tee ~/environment /var/tmp/environment /dev/shm/environment >/dev/null && sync'
}

# finds FILE PATH…: lists the files in the paths that have the text of that file.
finds() { grep -rlF -D skip -f "$1" "${@:2}"; }

# has_only_placeholders PATH…: each placeholder is there, which shows that the search works, and no key is.
has_only_placeholders() {
    local agent
    for agent in "${AGENTS[@]}"; do
        exits 1 finds "$KEYS/$agent" "$@"
        finds "$PLACEHOLDERS/$agent" "$@"
    done
}

# Prints a path to the guest's whole RAM.
guest_memory() { find "/proc/$(part_pid hypervisor)/fd" -lname '/memfd:yard-ram*' -print -quit; }

# write_in_home PATH: from standard input.
write_in_home() { box 'mkdir -p "$(dirname ~/"$1")" && cat >~/"$1"' "$1"; }

start_mock() {
    rm -f "$WORLD/sockets/6443" "$REQUESTS"
    background node "$ROOT/tests/clients/model-apis.js" "$KEYS" "$WORLD" >"$REQUESTS"
    eventually test -S "$WORLD/sockets/6443"
}

# answers AGENT MAKER 'PROTOCOL HEADER' SCRIPT: in the box, the script prints the answer of that maker's mock,
# which sees the real key in every request.
answers() {
    start_mock
    gives "The mock of $2 answers in pieces." timeout 900 yard box -- sh -ec "$4"
    gives "$3" jq -rs 'map(select(.status == 200) | "\(.protocol) \(.header)") | unique[]' "$REQUESTS"
    gives "$(<"$KEYS/$1")" jq -rs 'map(.key) | unique[]' "$REQUESTS"
    exits 1 finds "$PLACEHOLDERS/$1" "$REQUESTS"
    # The guest soon reuses the memory of a program that has ended, or gives it back.
    has_only_placeholders "$(guest_memory)"
}

ask_claude() {
    answers claude Anthropic 'HTTP/1.1 x-api-key' '
        export ANTHROPIC_BASE_URL=https://claude.wild.test:6443 CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 DISABLE_AUTOUPDATER=1
        claude --print hello'
}

# configure_codex LINE…
configure_codex() {
    printf '%s\n' check_for_update_on_startup=false {analytics,feedback}.enabled=false features.plugins=false "$@" |
        write_in_home .codex/config.toml
}

# Codex's own provider does not read OPENAI_API_KEY.
ask_codex() {
    configure_codex 'openai_base_url="https://codex.wild.test:6443/v1"'
    answers codex OpenAI 'WebSocket authorization' 'CODEX_API_KEY=$OPENAI_API_KEY codex exec hello'
}

# With a base URL, it no longer concludes from the variable that it is to use a key. With no model, it asks one to choose.
ask_gemini() {
    write_in_home .gemini/settings.json <<'END'
{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false}
}
END
    answers gemini Google 'HTTP/1.1 x-goog-api-key' '
        export GOOGLE_GEMINI_BASE_URL=https://gemini.wild.test:6443
        gemini --skip-trust --model flash --prompt hello'
}

test_claude_code() {
    attach app
    once ask_claude
}

test_codex() {
    attach app
    once ask_codex
}

test_codex_with_a_provider_that_names_the_variable() {
    attach app
    configure_codex 'model_provider="mock"' \
        'model_providers.mock={name="mock", base_url="https://codex.wild.test:6443/v1", env_key="OPENAI_API_KEY"}'
    answers codex OpenAI 'HTTP/2.0 authorization' 'codex exec hello'
}

test_gemini() {
    attach app
    once ask_gemini
}

test_the_mock_refuses_a_placeholder() {
    start_mock
    fails_with 401 fetch --cacert "$SSL_CERT_FILE" -H "x-api-key: $(<"$PLACEHOLDERS/claude")" -d '' https://claude.wild.test:6443/v1/messages
}

use_every_key() {
    local agent
    attach app
    for agent in "${AGENTS[@]}"; do once "ask_$agent"; done
    box sync
}

# Searches the file, which may still have deleted data, and then the disk that it makes with its backing files.
disk_has_only_placeholders() {
    has_only_placeholders "$1"
    qemu-img convert --force-share -f qcow2 -O raw "$1" "$WORK/disk.raw"
    has_only_placeholders "$WORK/disk.raw"
    rm "$WORK/disk.raw"
}

test_no_key_is_on_the_system_disk() {
    use_every_key
    disk_has_only_placeholders "$YARD_HOME/run/m-$(status .project.id)/system.qcow2"
}

test_no_key_is_on_the_data_disk_or_in_a_snapshot() {
    local folder
    use_every_key
    folder=$YARD_HOME/projects/$(status .project.id)
    disk_has_only_placeholders "$folder/disk1/data.qcow2"
    yard snapshot save used
    disk_has_only_placeholders "$folder/disk1/$(pick .disk <"$folder/snapshots/used.json")"
    has_only_placeholders "$folder/disk1"
}

test_no_key_is_in_the_guests_memory() {
    use_every_key
    gives $((1 << 30)) stat -L -c %s "$(guest_memory)"
    has_only_placeholders "$(guest_memory)"
}

test_of_yards_files_only_the_secret_itself_has_its_key() {
    local agent
    use_every_key
    # That makes yardd write what it holds back of its logs.
    yard daemon stop
    up
    for agent in "${AGENTS[@]}"; do
        gives "$YARD_HOME/secrets/${VARIABLES[$agent]}.json" finds "$KEYS/$agent" "$YARD_HOME" "$HOME" "$WORK/app"
    done
}

test_no_key_is_in_the_arguments_or_variables_of_a_process() {
    use_every_key
    background yard box -- sh -c 'echo started && sleep infinity' "$(cat "$PLACEHOLDERS"/*)" >"$WORK/started"
    eventually grep started "$WORK/started"
    ps axeww >"$WORK/processes"
    has_only_placeholders "$WORK/processes"
}
