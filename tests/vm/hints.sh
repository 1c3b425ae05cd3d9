# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the guest's shell
# What yard says of a refusal, and that doing as it says is enough.

# shellcheck source=tests/support/network.sh
. "$ROOT/tests/support/network.sh"

CONFIG='network: {mode: allowlist, allow: [site.test, "*.wild.test", idle.test], sets: {images: [registry.test, blobs.test]}}'

set_up() {
    project app "$CONFIG"
    up --trust
}

# Runs the first command that $OUTPUT advises, and takes its grant back when the test ends.
follow_hint() {
    local command
    command=$(grep -m 1 -o 'yard allow .*' <<<"$OUTPUT")
    defer eventually gives '[]' grants
    defer eval "$command --for 1s"
    eval "$command"
}

test_the_hint_has_the_port_and_is_gone_once_it_is_followed() {
    attach app
    fails_with 'yard refused six.test:7000 (not in the allow list)' talk tcp/six.test/7000
    is "$(grep -c 'yard allow' <<<"$OUTPUT")" 1
    follow_hint
    gives ping talk tcp/six.test/7000
    yard net | grep -E '^refused +six.test:7000/tcp +[0-9]+ +[0-9:-]{8,10} +not in the allow list +\(allowed now\)$'
}

test_the_hint_takes_back_a_denial_of_the_address() {
    attach app
    yard deny 203.0.113.0/24
    fails_with 'yard allow 203.0.113.0/24' get site.test
    follow_hint
    reaches site.test
}

test_a_host_clients_pull_and_build_get_the_hint() {
    attach app
    local hint='yard refused registry.test (not in the allow list); to allow it: yard allow @images'
    printf 'FROM localhost/busybox\nRUN wget -q elsewhere.test\n' >Dockerfile
    fails_with 'yard allow elsewhere.test' docker build .
    fails_with "$hint" podman --remote pull --retry 0 registry.test/absent
    fails_with "$hint" docker pull registry.test/absent
    follow_hint
    fails_with 'manifest unknown' docker pull registry.test/absent
    lacks_message "$OUTPUT" 'yard refused'
}

test_the_suggested_list_lets_the_same_traffic_through() {
    attach app
    get a.wild.test
    fails_with 'yard refused' get other.test
    fails_with 'yard refused' get registry.test
    fails_with 'yard refused' get inner.wild.test
    fails_with 'add 7070 to network.hostPorts' get host.yard.internal:7070
    local suggested
    suggested=$(yard net --suggest)
    has "$suggested" '- "*.wild.test"'
    has "$suggested" '- "other.test"  # refused: not in the allow list'
    has "$suggested" '#   host.yard.internal:7070'
    has "$suggested" '#   idle.test'
    is "$(yard net --suggest --json | pick .host_ports)" '[]'

    configure_for_test "$suggested"
    gives "$(printf 'hello from the world\n%.0s' 1 2 3 4)" get a.wild.test other.test registry.test inner.wild.test
    lacks "$(yard net --suggest)" '# refused'
}

resolves_to() { [[ $(getent hosts "$1" || true) = "$2"* ]]; }
advice_of_up() { { yard up >/dev/null; } 2>&1; }

test_a_vpn_clients_made_up_addresses_are_noticed_and_the_fix_works() {
    attach app
    configure_for_test ''
    gives '' advice_of_up
    defer rm -f "$WORLD/names/vpn" "$YARD_HOME/config.yaml"
    echo '198.18.7.10 example.com masked.test' >"$WORLD/names/vpn"
    eventually resolves_to example.com 198.18.7.10
    fails_with 'VPN client' get masked.test
    eventually prints fakeAddresses advice_of_up

    yard doctor --json | pick '.findings[] | select(.name == "name look-ups") | .fix' >"$WORK/fix"
    has "$(<"$WORK/fix")" "to $YARD_HOME/config.yaml"
    cut -d'`' -f2 "$WORK/fix" >"$YARD_HOME/config.yaml"
    gives '' advice_of_up
    reaches masked.test
    prints 29. box 'getent hosts masked.test'
    fails_with 'a private address' get intranet.test
}

test_after_init_the_first_install_works_with_the_users_mirror() {
    own_project first
    touch requirements.txt
    PIP_INDEX_URL=http://me:SECRET@other.test/ yard init
    up --trust
    root_box 'apt-get update && apt-get install -y hello'
    gives 'Hello, world!' box hello
    prints 'hello from the world' box 'curl -fsS $(sed -n "s/^index-url = //p" ~/.config/pip/pip.conf)'
    file_lacks yard.yaml SECRET
}
