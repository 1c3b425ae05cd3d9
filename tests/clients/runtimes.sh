# shellcheck shell=bash
# shellcheck disable=SC2016 # these variables are for the guest's shell
# Real clients, and the project's authority. tests/clients/runtimes runs this.

# shellcheck source=tests/support/authority.sh
. "$ROOT/tests/support/authority.sh"

JAVA_NOTE='Picked up JAVA_TOOL_OPTIONS: -Djavax.net.ssl.trustStore=/dev/yard/java.jks '
JAVA='java -XX:TieredStopAtLevel=1 -cp /clients Fetch https://site.test/v2/ 2>&1 | tr "\n" " "'
# yard opens the first host. The second needs the test hosts' own authority.
BOTH='curl -fsS https://site.test/v2/ https://other.test/v2/'

set_up() {
    project app "$(opening site.test)"
    cp "$ROOT/build/tools/runtimes/debian.tar" .
    cp "$WORLD/ca.crt" own.crt
    up --trust
    box 'podman import --quiet --change "ENV PATH=/usr/sbin:/usr/bin" debian.tar localhost/runtimes'
}

# all_trust OUTPUT [NOTE]: of try-all. Java may print the note first.
all_trust() {
    is "$1" "curl: 200 
git: remote: 404 page not found fatal: repository 'https://site.test/absent.git/' not found 
node: 200 
urllib: 200 
requests: 200 
go: 200 
java: ${2:-}200 "
}

# build NAME STEP: one step on top of the clients.
build() {
    mkdir "$1"
    cp own.crt "$1"
    printf 'FROM localhost/runtimes\nCOPY own.crt /\nRUN %s\n' "$2" >"$1/Dockerfile"
    docker build --tag "$1" "$1"
}

# Prints the files of an image's top layer that have the authority's name or text.
traces_in() {
    box 'layer=$(podman image inspect --format "{{.GraphDriver.Data.UpperDir}}" "$1")
        podman unshare find "$layer" -ipath "$layer/*yard*"
        podman unshare grep -rlF -e yard-authority -e "$(tail -n 3 /dev/yard/authority.pem | head -n 1)" "$layer" || [ $? = 1 ]' "$1"
}

test_in_the_box() {
    attach app
    root_box 'tar -C / --skip-old-files -xf debian.tar ./usr ./clients ./etc/alternatives ./etc/ssl/certs/java --wildcards "./etc/java-*"'
    all_trust "$(box '/clients/try-all site.test')"
    gives '{}' root_box 'update-ca-certificates --fresh >/dev/null; curl -fsS https://site.test/v2/'

    # A JDK in the home folder is not to be changed.
    defer box 'rm -r ~/.jdks'
    box 'install -D /clients/cacerts.p12 ~/.jdks/own/lib/security/cacerts'
    gives "${JAVA_NOTE}200 " box "$JAVA"
    box 'cmp /clients/cacerts.p12 ~/.jdks/own/lib/security/cacerts'
}

test_in_a_container() {
    attach app
    all_trust "$(docker run --rm --read-only --user 1234 runtimes /clients/try-all site.test)"
}

test_no_client_trusts_a_host_for_which_nobody_has_vouched() {
    attach app
    docker run --rm runtimes /clients/try-all other.test >"$WORK/said"
    gives 7 grep -ci certific "$WORK/said"
}

test_in_a_build() {
    attach app
    build plain '/clients/try-all site.test >/said'
    all_trust "$(docker run --rm plain cat /said)" "$JAVA_NOTE"
    gives '' traces_in plain
}

test_a_step_that_renews_its_roots_keeps_them_and_a_commit_has_no_trace() {
    attach app
    build renewed "rm /etc/ssl/certs/ca-certificates.crt && cp /own.crt /usr/local/share/ca-certificates && update-ca-certificates && $BOTH"
    gives '' traces_in renewed
    defer docker rm -f changed
    docker run -d --name changed --stop-timeout 0 renewed sleep 1000
    gives '{}{}' docker exec changed sh -c "$BOTH"
    docker exec changed update-ca-certificates --fresh
    gives '200 ' docker exec changed sh -c "$JAVA"
    docker commit changed committed
    gives '' traces_in committed
}

test_the_layouts_of_fedora_and_alpine_keep_their_own_roots() {
    attach app
    build fedora 'mkdir -p /etc/pki/tls/certs /etc/pki/java && mv /etc/ssl/certs/java/cacerts /etc/pki/java && rm -r /etc/ssl/certs \
        && ln -s /own.crt /etc/pki/tls/certs/ca-bundle.crt && touch /usr/bin/trust \
        && ln -sf /etc/pki/java/cacerts /usr/lib/jvm/default-java/lib/security/cacerts'
    gives "{}{}${JAVA_NOTE}200 " docker run --rm fedora sh -c "$BOTH; $JAVA"
    build alpine 'rm -r /etc/ssl/certs && cp /own.crt /etc/ssl/cert.pem \
        && cp --remove-destination /clients/cacerts.p12 /usr/lib/jvm/default-java/lib/security/cacerts'
    gives '{}{}200 ' docker run --rm alpine sh -c "$BOTH; $JAVA"
}

test_in_an_image_with_nothing_but_the_program() {
    attach app
    tar -xf debian.tar -C "$WORK" ./clients/fetch
    tar -C "$WORK/clients" -c fetch | docker import - bare
    gives 200 docker run --rm --user 1234 bare /fetch https://site.test/v2/
}

test_in_a_box_that_is_a_container() {
    attach app
    configure_for_test "$(opening site.test)"$'\nbox: {image: localhost/runtimes}'
    all_trust "$(box '/clients/try-all site.test')"
}

test_an_image_script_trusts_it_and_its_layer_has_no_trace() {
    attach app
    yard down
    defer running app
    local script='provision: [{mode: image, script: "curl -fsS https://site.test/v2/ >/said; tail -n 3 /dev/yard/authority.pem | head -n 1 >/line"}]'
    own_project layered "$(opening site.test)"$'\n'"$script"
    up --trust
    yard down
    configure "$(opening)"$'\n'"$script"
    up
    gives '{}' box 'cat /said'
    exits 1 box 'grep -rlFf /line /etc/ssl/certs /usr/local'
    gives '' box 'find /etc/ca-certificates /usr/lib/yard -name "yard-authority*" -o -name crun'
    gives ELF box 'head -c 4 /usr/bin/crun | tail -c 3'
}
