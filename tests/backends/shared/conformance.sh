# shellcheck shell=bash
# What every backend must do alike. The file that takes these sets YARD_BACKEND, and may define
# `instances`, which prints the names of the VMs that the backend's own tool knows.

instances() { :; }
pings() { gives OK engine /_ping; }
does_not_ping() { fails_with 'curl: (' engine /_ping; }

running_app() { running app --trust; }

test_up_gives_the_projects_socket() {
    running_app
    is "$CONTAINER_HOST" "unix://$YARD_HOME/run/$(status .project.id)/podman.sock"
    is "$(yard env)" "$(yard up)"
    pings
    is "$(status '[.state, .backend, .cpus, .memory] | join(" ")')" "running $YARD_BACKEND $YARD_CPUS $((1 << 30))"
    is "$(yard ls --json | jq -r '.[] | "\(.state) \(.backend)"')" "running $YARD_BACKEND"
}

test_the_box_has_the_folder_the_streams_and_the_status() {
    running_app
    mkdir -p "sub folder"
    cd "sub folder"
    # shellcheck disable=SC2016
    is "$(echo in | UNASKED=leak yard box -e "GIVEN=it's \$x" -- sh -c 'echo "$PWD|$(cat)|$GIVEN|${UNASKED:-}|$1"; touch made' sh '`a` "b"')" \
        "$PWD|in|it's \$x||\`a\` \"b\""
    [ -e made ]
    exits 7 yard box -- sh -c 'exit 7'
}

test_the_next_daemon_takes_the_vm_over() {
    running_app
    local started
    started=$(status .started)
    kill -9 "$(daemon_pid)"
    eventually state_is running
    pings
    is "$(status .started)" "$started"
}

test_another_backend_leaves_the_vm_alone() {
    running_app
    local other=podman own=$YARD_BACKEND before
    before=$(status .network_mode)
    [ "$own" != podman ] || other=libvirt
    YARD_BACKEND=$other exits 2 yard restart
    has "$OUTPUT" "has a VM of the $own backend"
    YARD_BACKEND=$other yard box true
    is "$(YARD_BACKEND=$other status '"\(.state) \(.backend) \(.network_mode)"')" "running $own $before"
    pings
}

test_down_keeps_the_data() {
    running_app
    box 'echo kept >~/note; sync'
    env -u YARD_BACKEND yard down
    state_is stopped
    does_not_ping
    up
    is "$(box 'cat ~/note')" kept
}

test_rm_leaves_nothing() {
    running_app
    has "$(ls "$YARD_HOME/projects")" "$(status .project.id)"
    env -u YARD_BACKEND yard rm --force
    is "$(status '"\(.state) \(.backend)"')" "absent $YARD_BACKEND"
    gives '' instances
    gives '' ls "$YARD_HOME/projects"
    [ -d .git ]
}
