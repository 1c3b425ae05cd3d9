# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the guest's shell
# What the guest and the two relays add to podman, so that it stands in for Docker Engine.

set_up() {
    project app
    TZ=US/Hawaii up
}

run() { docker run --rm --network none "$@"; }

test_the_engine_has_the_api_that_current_clients_need() {
    attach app
    DOCKER_API_VERSION=1.44 docker version
    is "$(engine /version | jq '.ApiVersion | split(".")[1] | tonumber >= 44')" true
}

test_bound_zone_files_give_the_users_zone() {
    attach app
    is "$(run -v /etc/localtime:/etc/localtime:ro -v /etc/timezone:/etc/timezone:ro localhost/busybox \
        sh -c 'date +%z; cat /etc/timezone')" $'-1000\nUS/Hawaii'
}

# elf MACHINE CODE: a static 64-bit program, with both given as little-endian hex.
elf() {
    local header=7f454c46020101000000000000000000"0200${1}01000000"7800400000000000
    header+='4000000000000000000000000000000000000000400038000100000000000000'
    local segment=0100000005000000000000000000000000004000000000000000400000000000
    segment+='840000000000000084000000000000000010000000000000'
    basenc --base16 --decode <<<"${header^^}${segment^^}${2^^}"
}

test_programs_of_other_architectures_run() {
    attach app
    # Each is three instructions, which exit with 42.
    elf b700 400580d2a80b80d2010000d4 >arm64
    elf f300 1305a0029308d00573000000 >riscv64
    chmod +x arm64 riscv64
    tar -c arm64 riscv64 | docker import --platform linux/arm64 - foreign
    exits 42 run --platform linux/arm64 foreign /arm64
    exits 42 run --platform linux/arm64 foreign /riscv64
}

test_a_plain_registry_on_localhost_is_spoken_to_in_http() {
    attach app
    box 'mkdir -p /tmp/site/v2; echo {} >/tmp/site/v2/index.html'
    background yard box -- busybox httpd -f -vv -p 127.0.0.1:5000 -h /tmp/site 2>asked
    eventually listens 5000
    docker tag localhost/busybox localhost:5000/thing
    # This server cannot take the layers.
    docker push localhost:5000/thing || true
    eventually prints url:/v2/thing/ cat asked
}

test_busybox_is_asked_of_the_public_registry() {
    attach app
    local public
    public=$(engine /v4.0.0/libpod/info | pick '.registries.search[0]')
    fails_with "$public" docker run --rm busybox true
    fails_with "$public" box 'podman pull --retry 0 busybox'
}

test_dockers_resolver_answers_and_a_link_follows_a_target_that_is_made_anew() {
    attach app
    defer docker rm -f store linker
    docker network create linked
    docker run -d --name store --network linked --init localhost/busybox nc -ll -p 80 -e echo first
    docker run -d --name linker --network linked --link store:nickname --init localhost/busybox sleep 9999
    eventually gives first docker exec linker nc nickname 80
    prints 'Address: 10.' docker exec linker nslookup -type=a store.linked 127.0.0.11
    docker rm -f store
    docker run -d --name store --network linked --init -p 7300:80 localhost/busybox nc -ll -p 80 -e echo second
    docker restart linker
    eventually gives second docker exec linker nc nickname 80
    eventually gives second socat -u TCP:127.0.0.1:7300 -
}

test_yards_own_answers_follow_the_rules_of_http() {
    attach app
    local body='{"Image": "localhost/busybox", "HostConfig": {"Binds": ["/not/shared:/x"]}}' answer
    # socat ends only when the other side closes.
    answer=$(printf 'POST /containers/create HTTP/1.1\r\nHost: d\r\nExpect: 100-continue\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s' \
        "${#body}" "$body" | timeout 120 socat -t 600 - "UNIX-CONNECT:${DOCKER_HOST#unix://},shut-none")
    has "$answer" $'HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 500 '
    has "$answer" '/not/shared is not shared'
}

test_the_guests_docker_socket_outlasts_the_agent() {
    attach app
    local before
    before=$(box 'stat -L -c %i /var/run/docker.sock')
    yard box --root -- systemctl restart --no-block yard-agent || true
    eventually gives "$before" box 'docker ps >/dev/null; stat -L -c %i /var/run/docker.sock'
}
