# shellcheck shell=bash disable=SC2034
export YARD_BACKEND=lima
TOOL=limactl CREATE=create

test_the_template_is_spelled_for_the_version_and_pinned_down() {
    local odd="it's \"odd\" \$(x) | .a"
    mkdir -p "$WORK/lib"
    project "$odd" "{disk: 20GiB, mounts: [{location: ../lib}]}"
    exits 0 yard up --trust
    lacks "$OUTPUT" 'should be written'
    has "$(grep ^create "$STANDIN/calls" | tail -n 1)" "-- $LOCATOR"
    lacks "$(grep -E '^(create|edit)' "$STANDIN/calls")" odd
    is "$(config_of '[.vmType, .memory, .disk]')" "[\"$VM_TYPE\",\"1024MiB\",\"20480MiB\"]"
    is "$(config_of '.mounts | map([.location, .writable])')" "$(jq -nc --arg a "$PWD" --arg b "$WORK/lib" '[[$a, true], [$b, false]]')"
    has "$(config_of '.provision[0].script')" '/podman/podman.sock\" /var/run/docker.sock'
    exits 125 yard box --root true
    has "$OUTPUT" 'no guest root'
}

test_vms_run_side_by_side_and_a_restart_applies_the_network() {
    running first
    project second 'lima: {vmType: vz}'
    up --trust
    gives '"vz"' config_of .vmType
    is "$(yard ls --json | jq -c 'map(.state)')" '["running","running"]'
    exits 0 configure '{lima: {vmType: vz}, network: {mode: allowlist, allow: ["site.test", "203.0.113.11:22"], hostPorts: [9000]}}'
    has "$OUTPUT" "still has its old \`network\`"
    is "$(status .network_mode)" public
    prints "network.mode is not in force: the VM can reach the whole internet; \`yard restart\` applies it" yard status
    yard restart
    for rule in '203.0.113.10 site.test' 'ip daddr 203.0.113.10 th dport { 80, 443 } accept' 'ip daddr 192.168.5.2 th dport 9000 accept'; do
        has "$(config_of '.provision[0].script')" "$rule"
    done
    yard down --all
    is "$(yard ls --json | jq -c 'map(.state)')" '["stopped","stopped"]'
}

test_a_stronger_backend_that_the_vm_does_not_have_is_reported() {
    own_project weaker 'backend: lima'
    unset YARD_BACKEND
    yard up --trust
    gives '[]' status .not_in_force
    configure 'backend: libvirt'
    prints "backend is not in force: the VM's backend is lima" yard box true
    exits 125 yard box --strict true
    has "$OUTPUT" 'yard rm'
}

test_a_users_template_counts_only_as_trusted() {
    project own 'lima: {template: my.yaml}'
    echo 'images: [trusted]' >my.yaml
    exits 0 yard trust
    has "$OUTPUT" '+ images: [trusted]'
    echo 'images: [planted]' >my.yaml
    exits 0 yard up
    has "$OUTPUT" 'the trusted copy stays in force'
    is "$(cat "$STANDIN/vms/yard-$(status .project.id)/template")" 'images: [trusted]'
}

test_a_guest_that_is_not_as_asked_does_not_stay_up() {
    project lax
    for fault in 'unprovisioned:can still become root' 'unmounted:is not mounted' 'override:did not ask for: /home'; do
        echo '[{"location": "/home"}]' >"$STANDIN/${fault%%:*}"
        exits 1 yard up
        rm "$STANDIN/${fault%%:*}"
        has "$OUTPUT" "${fault#*:}"
        gives '' instances
    done
    project lax 'lima: {vmType: krunkit}'
    exits 2 yard up --trust
    has "$OUTPUT" 'offers only ["qemu", "vz"]'
}
