# shellcheck shell=bash
# shellcheck disable=SC2016 # these variables are for the guest's shell
# The guest's trust in the project's authority: the box, podman, containers and builds.
# tests/clients/runtimes has more clients.

# shellcheck source=tests/support/authority.sh
. "$ROOT/tests/support/authority.sh"

# Prints who vouched for a host, as curl saw it.
ISSUER='issuer() { curl -fsSv "https://$1/v2/" 2>&1 | grep -e issuer: -e "^curl:"; }; issuer'

# The host's curl, in an image that has no roots. Its bundle is a link that leads out of the image.
import_client() {
    local image=$WORK/client
    ldd /usr/bin/curl | grep -o '/[^ ]*' | xargs -I{} install -D {} "$image{}"
    install -D -t "$image/bin" /usr/bin/curl "$(command -v busybox)"
    for name in sh grep cat sleep; do ln -s busybox "$image/bin/$name"; done
    mkdir -p "$image/etc/ssl/certs"
    ln -s /../../../../../../etc/os-release "$image/etc/ssl/certs/ca-certificates.crt"
    tar -C "$image" -c . | docker import - localhost/client
}

set_up() {
    project app "$(opening site.test)"
    cp "$WORLD/ca.crt" own.crt
    up --trust
    import_client
    docker run -d --name kept --read-only --user 1234 --ulimit core=-1 --stop-timeout 0 -v "$PWD/own.crt:/own.crt" \
        -e SSL_CERT_FILE=/own.crt localhost/client sh -c "$ISSUER site.test; $ISSUER other.test; sleep 1000"
}

test_the_box_and_ssh_trust_it() {
    attach app
    is_opened "$(box "$ISSUER site.test")"
    is_opened "$(box "unset CURL_CA_BUNDLE SSL_CERT_FILE; $ISSUER site.test")"
    yard ssh-config >"$WORK/ssh_config"
    prints "$(box 'tail -n 3 /dev/yard/authority.pem')" ssh -F "$WORK/ssh_config" yard-app 'cat $NODE_EXTRA_CA_CERTS'
}

test_a_container_trusts_it_besides_its_own_and_podman_knows_nothing_of_that() {
    attach app
    eventually prints "$WORLD_ISSUER" docker logs kept
    is_opened "$(docker logs kept | sed -n 1p)"
    lacks "$(docker inspect kept)" /dev/yard
    lacks "$(docker diff kept)" /dev
}

test_a_build_step_trusts_it_and_leaves_nothing_of_it() {
    attach app
    mkdir build
    printf 'FROM localhost/client\nRUN %s site.test >/seen\n' "$ISSUER" >build/Dockerfile
    docker build --output "$WORK/built" build
    is_opened "$(<"$WORK/built/seen")"
    gives '' find "$WORK/built" -name '*yard*' -o -name '*.pem' -o -name '*.jks'
}

log_in() { box 'podman --remote login -u worker -p secret "$1"' "$1"; }

test_a_change_of_names_reaches_the_box_a_running_container_and_podman() {
    attach app
    log_in site.test
    configure_for_test "$(opening site.test registry.test '*.wild.test')"
    is_opened "$(box "$ISSUER registry.test")"
    gives 1 box 'grep -c "authority of this yard project" /etc/ssl/certs/ca-certificates.crt'
    is_opened "$(docker exec kept sh -c "$ISSUER registry.test")"
    log_in registry.test
    log_in any.wild.test
}

test_a_withdrawal_leaves_nothing() {
    attach app
    local line
    line=$(box 'tail -n 3 /dev/yard/authority.pem | head -n 1')
    configure_for_test "$(opening)"
    exits 1 box 'grep -rlF -e "$1" /etc/ssl/certs /usr/local/share /dev/yard' "$line"
    gives '' root_box 'find /etc -name "yard-authority*"'
    gives ELF box 'head -c 4 /usr/bin/crun | tail -c 3'
    lacks "$(box env)" SSL_CERT_FILE
    gives /own.crt docker exec kept sh -c 'echo $SSL_CERT_FILE$CURL_CA_BUNDLE'
}
