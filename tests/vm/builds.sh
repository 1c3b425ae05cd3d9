# shellcheck shell=bash
# shellcheck disable=SC2016 # these variables are for Dockerfiles and the guest's shell
# Builds by Docker's own clients, on the host and in the box. A step is slow under emulation, so
# each test puts several features into one Dockerfile. tests/unit/builder*.c have the details.

set_up() {
    project app 'network: {mode: allowlist, allow: [site.test, registry.test]}'
    up --trust
}

# enter NAME: a new folder in the project, with the Dockerfile that is on standard input.
enter() {
    attach app
    mkdir "$1"
    cd "$1" || return
    cat >Dockerfile
}

test_a_context_arrives_with_its_modes_and_links_and_without_what_is_ignored() {
    enter context <<<$'FROM scratch\nCOPY --link . /'
    mkdir -p 'a folder' ignored
    echo text | tee 'a folder/é' ignored/lost >ignored/kept
    head -c 5M /dev/urandom >large
    install -m 751 /dev/null tool
    ln -s 'a folder' link
    printf '%s\n' /ignored '!ignored/kept' .dockerignore Dockerfile >.dockerignore
    docker build --output "$WORK/files" --output "type=tar,dest=$WORK/files.tar" .
    rm ignored/lost .dockerignore Dockerfile
    diff -r --no-dereference . "$WORK/files"
    gives 751 stat -c %a "$WORK/files/tool"
    gives text tar -xOf "$WORK/files.tar" ignored/kept
}

test_a_step_gets_secrets_an_agent_further_contexts_and_hosts() {
    enter step <<'END'
# syntax=docker/dockerfile:1
FROM base
ARG WORD
RUN --mount=type=secret,id=word --mount=type=secret,id=word,env=SECRET --mount=type=ssh \
    --mount=from=more,target=/more --mount=type=cache,target=/cache <<SCRIPT
echo $WORD $(cat /run/secrets/word /more/note) $SECRET $(grep buddy /etc/hosts) | tee /seen
/more/ld-* --library-path /more /more/ssh-add -L >>/seen
SCRIPT
END
    local hidden="it's hidden" label='$x "y"'
    mkdir more
    echo noted >more/note
    ldd /usr/bin/ssh-add | grep -o '/[^ ]*' | xargs cp -t more /usr/bin/ssh-add
    ssh-keygen -q -N '' -C '' -t ed25519 -f key
    HIDDEN=$hidden prints "given $hidden""noted $hidden 198.18.1.0 buddy" \
        docker build --progress plain --tag step --iidfile id --build-arg WORD=given --label "a=$label" \
        --secret id=word,env=HIDDEN --ssh default=key --add-host buddy:host-gateway \
        --build-context more=more --build-context base=docker-image://localhost/busybox .
    gives "$(<id) $label" docker image inspect --format '{{.Id}} {{.Config.Labels.a}}' step
    prints "$(cut -d' ' -f2 key.pub)" docker run --rm --network none step cat /seen
}

test_an_edited_heredoc_is_run_again_and_an_unedited_one_is_not() {
    enter heredoc <<<$'FROM localhost/busybox\nARG FLAVOUR=plain\nRUN <<END\necho said-$((1 + 1))\nEND'
    prints said-2 docker build --progress plain .
    prints CACHED docker build --progress plain .
    lacks "$OUTPUT" said-2
    sed -i 's/1 + 1/1 + 2/' Dockerfile
    prints said-3 docker build --progress plain .
}

test_a_build_obeys_the_network_policy_and_fails_with_the_real_error() {
    enter policy <<<$'FROM localhost/busybox\nRUN wget -qO- site.test; wget -qO- elsewhere.test || exit 7'
    fails_with 'did not complete successfully: exit code: 7' docker build --progress plain .
    has "$OUTPUT" 'hello from the world'
    has "$OUTPUT" 'to allow it: yard allow elsewhere.test'
}

test_a_classic_build_gets_its_hosts_and_its_network() {
    enter classic <<<$'FROM localhost/busybox\nRUN echo seen: $(grep buddy /etc/hosts) $(ls /sys/class/net) end'
    # A context that is too long for the relay to hold.
    head -c 5M /dev/urandom >large
    DOCKER_BUILDKIT=0 prints 'seen: 203.0.113.7 buddy' docker build --add-host buddy:203.0.113.7 .
    DOCKER_BUILDKIT=0 prints 'seen: lo end' docker build --no-cache --network none .
    DOCKER_BUILDKIT=0 fails_with 'cannot use networks' docker build --no-cache --force-rm --network own .
}

test_compose_builds_on_the_host_and_pushes_with_buildx() {
    enter compose <<<$'FROM scratch\nCOPY --from=more note /'
    mkdir more
    echo noted >more/note
    echo 'services: {app: {image: registry.test/made, build: {additional_contexts: {more: more}}}}' >compose.yaml
    docker-compose build
    gives registry.test/made:latest docker image inspect --format '{{index .RepoTags 0}}' registry.test/made
    docker build --build-context more=more --tag registry.test/made:pushed --push .
    prints pushed fetch --cacert "$SSL_CERT_FILE" https://registry.test/v2/made/tags/list
}

test_in_the_box_bake_builds_targets_on_each_other_and_compose_builds() {
    enter bake <<<$'FROM scratch AS first\nCOPY note /\nFROM earlier AS second\nCOPY note /again'
    echo noted >note
    cat >docker-bake.json <<'END'
{"target": {"first": {"target": "first"},
            "second": {"target": "second", "contexts": {"earlier": "target:first"}, "output": ["baked"]}}}
END
    box 'docker buildx bake first second'
    gives $'noted\nnoted' cat baked/note baked/again
    echo 'services: {app: {image: boxed, build: {target: first}}}' >compose.yaml
    prints 'naming to docker.io/library/boxed:latest' box 'docker compose --progress plain build'
}

test_a_context_on_standard_input_builds_for_another_architecture() {
    enter foreign <<<$'FROM scratch\nCOPY Dockerfile /'
    tar -cz Dockerfile | docker build --platform linux/arm64 --tag foreign -
    gives arm64 docker image inspect --format '{{.Architecture}}' foreign
}

test_what_cannot_be_done_is_refused_with_the_reason() {
    enter refused <<<'FROM scratch'
    fails_with 'yard cannot export a build cache' docker build --cache-to type=local,dest=cache .
    fails_with 'yard cannot run the frontend site.test/other' docker build - <<<'# syntax=site.test/other'
}

# as_builder CALL: guest root answers a session in the builder's place, and makes that call.
# Prints what a client on the host then receives.
as_builder() {
    local length=${#1}
    {
        printf 'HTTP/1.1 101 Hostile\r\n\r\nPRI * HTTP/2.0\r\n\r\nSM\r\n\r\n'
        printf '\0\0%b\1\4\0\0\0\1\x44%b%s' "\\x$(printf %x $((length + 2)))" "\\x$(printf %x "$length")" "$1"
    } >reply
    printf 'POST /session HTTP/1.1\r\nHost: d\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n\r\n' |
        socat -t 60 - "UNIX-CONNECT:${DOCKER_HOST#unix://}" | tr -d '\0'
}

test_a_hostile_builder_cannot_have_the_client_fetch_a_url() {
    enter hostile <<<'FROM scratch'
    local socket=/run/user/1000/yard-builder.sock
    cp /usr/bin/socat /usr/lib/*/libwrap.so.0 .
    root_box 'mv "$1" "$1.real"' "$socket"
    defer root_box 'pkill -x socat || true; mv "$1.real" "$1"' "$socket"
    background root_box 'LD_LIBRARY_PATH=. ./socat "UNIX-LISTEN:$1,fork,mode=666,unlink-close=0" "SYSTEM:head -n 5 >/dev/null; cat reply"' "$socket"
    eventually prints Auth/Credentials as_builder /moby.filesync.v1.Auth/Credentials
    prints 'PRI * HTTP/2.0' as_builder /moby.filesync.v1.Auth/FetchToken
    lacks "$OUTPUT" FetchToken
    # Nor can it lead buildx to a builder whose session yardd does not see.
    prints "the VM's builder does not answer" engine /containers/buildx_buildkit_default/exec --json '{}'
}

working_containers() { podman --remote ps --all --external --format '{{.Names}}' | grep -c working-container || true; }

test_a_cancelled_build_leaves_nothing() {
    enter cancelled <<<$'FROM localhost/busybox\nRUN echo at-$((1 + 1)); sleep 987'
    background docker build --progress plain . 2>log
    eventually grep at-2 log
    differs "$(working_containers)" 0
    # So it cannot pass the signal on to the step.
    box 'pkill -STOP -fx buildah-oci-runtime'
    stop_background
    eventually gives 0 working_containers
    eventually gives '' box 'ls ~/.cache/yard-builder/builds; pgrep -fx "sleep 987" || true'
}
