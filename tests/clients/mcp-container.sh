# shellcheck shell=bash
# `yard mcp` with a box that is a container, where no signal of the VM's reaches the command.
# Under emulation it takes minutes, so it runs only when it is named.

sdk() { NODE_PATH=$ROOT/build/tools/node_modules node "$ROOT/tests/vm/mcp.js" "$1"; }

test_a_command_in_a_container_box_is_cancelled() {
    project app 'box: {image: localhost/busybox}'
    yard trust
    sdk create
    sdk container
}
