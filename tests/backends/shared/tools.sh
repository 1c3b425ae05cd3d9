# shellcheck shell=bash
# How yard bears with a wrapped tool, on its stand-in. $TOOL is the program, and $CREATE its verb.

STANDIN=$HOME/standin
export PATH=$ROOT/tests/standins:$PATH
mkdir -p "$STANDIN/vms"

instances() { ls "$STANDIN/vms"; }
config_of() { jq -c "$1" "$STANDIN/vms/yard-$(status .project.id)/config"; }
# misbehave VERB SCRIPT, until the test ends
misbehave() {
    echo "$2" >"$STANDIN/on-$1"
    defer rm -f "$STANDIN/on-$1"
}

# A stand-in's VM costs nothing to make, so each test begins with none.
after_each() {
    local id
    for id in $(yard ls --json | jq -r '.[].project.id'); do yard rm --force "$id"; done
    gives '' instances
    : >"$STANDIN/calls"
}

test_a_missing_tool_is_named() {
    project missing
    PATH=$PROGRAMS exits 1 yard up
    has "$OUTPUT" "$TOOL is not installed"
    PATH=$PROGRAMS exits 1 yard doctor
    has "$OUTPUT" "$TOOL is not installed"
    exits 0 yard doctor
}

test_a_failing_tool_is_quoted_and_leaves_nothing() {
    project failing
    # shellcheck disable=SC2016
    misbehave "$CREATE" 'name=$(grep -o "yard-[0-9a-f]*" <<<"$*" | tail -n 1); mkdir "$VMS/$name"
        echo "{\"Resources\": {\"Memory\": 1, \"DiskSize\": 1}}" >"$VMS/$name/config"; echo "no room for an image" >&2; exit 1'
    exits 1 yard up
    has "$OUTPUT" 'no room for an image'
    is "$(instances)" ''
    YARD_BACKEND=libvirt exits 0 yard up --dry-run
    prints project.json ls "$YARD_HOME/projects/$(status .project.id)"
    lacks "$OUTPUT" backend.json
}

test_a_failed_start_keeps_an_older_vm() {
    project failing
    yard up
    yard down
    misbehave start 'echo "the hypervisor is unwell" >&2; exit 1'
    exits 1 yard up
    has "$OUTPUT" 'the hypervisor is unwell'
    is "$(instances)" "yard-$(status .project.id)"
}

test_odd_output_is_quoted() {
    project odd
    for reply in 'Welcome to our survey' '[{"Nome": 1}]'; do
        misbehave list "echo '$reply'; exit"
        exits 1 yard up
        has "$OUTPUT" 'did not print what yard expects'
        has "$OUTPUT" "${reply:3:4}"
    done
}

test_down_ends_a_hanging_start() {
    project hanging
    misbehave start "echo \$\$ >$WORK/hanging.pid; exec sleep 600"
    background yard up
    eventually test -s "$WORK/hanging.pid"
    yard down
    is_gone "$(cat "$WORK/hanging.pid")"
    ends_with 1 $!
    state_is stopped
    gives '' instances
}

test_a_vm_that_died_is_reported_and_mended() {
    project dying
    up
    kill "$(cat "$STANDIN/vms/yard-$(status .project.id)/pid")"
    eventually state_is unresponsive
    up
    state_is running
}

test_a_failed_stop_keeps_the_socket_and_a_lost_vm_is_told_of() {
    project stubborn
    up
    misbehave stop 'echo "not now" >&2; exit 1'
    exits 1 yard down
    has "$OUTPUT" 'not now'
    pings
    rm "$STANDIN/on-stop"
    yard down
    rm -r "$STANDIN/vms/yard-$(status .project.id)"
    exits 0 yard up
    has "$OUTPUT" 'without its data'
}

test_what_cannot_be_enforced_is_refused_before_anything_is_made() {
    local config
    for config in 'packages: [make]' 'share: {readonly: [docs]}' 'idle: 5m' 'isolation: {minimum: vm}' 'ssh: {forwardAgent: true}' \
        'network: {mode: allowlist, allow: ["*.example.com"]}'; do
        project strict "$config"
        exits 2 yard up --trust
        has "$OUTPUT" 'the libvirt backend can do it'
    done
    state_is absent
    gives '' instances
}

test_verbs_that_need_more_say_so() {
    project verbs
    up
    for verb in 'snapshot save a' 'allow example.com' net verify ssh-config 'cp box:a b'; do
        # shellcheck disable=SC2086
        exits 2 yard $verb
        has "$OUTPUT" "cannot work with the $YARD_BACKEND backend"
    done
    exits 125 yard run -- true
    has "$OUTPUT" "cannot work with the $YARD_BACKEND backend"
    gives hush yard box -e TOKEN=hush -- printenv TOKEN
    grep '^ssh ' "$STANDIN/calls"
    file_lacks "$STANDIN/calls" hush
}

test_a_single_file_cannot_be_shared() {
    touch "$WORK/settings"
    project single 'mounts: [{location: ../settings, writable: true}]'
    exits 2 yard up --trust
    has "$OUTPUT" "the single file $WORK/settings cannot work with the $YARD_BACKEND backend"
}

test_up_says_once_that_the_users_logins_are_not_in_use() {
    local words='registry logins are not in use'
    export DOCKER_CONFIG=$WORK/docker
    mkdir -p "$DOCKER_CONFIG"
    project logins
    exits 0 yard up
    lacks_message "$OUTPUT" "$words"
    has "$OUTPUT" 'export DOCKER_BUILDKIT=0'
    echo '{"auths": {"registry.test": {}}}' >"$DOCKER_CONFIG/config.json"
    exits 0 yard up
    has "$OUTPUT" "$words"
    has "$OUTPUT" 'registryLogins: host'
    exits 0 yard restart
    lacks_message "$OUTPUT" "$words"
}
