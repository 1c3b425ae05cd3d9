# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the guest's shell
# Real clients in two projects, with the image cache between them. tests/cache has the host's rules.

# shellcheck source=tests/support/registry.sh
. "$ROOT/tests/support/registry.sh"

set_up() {
    registry_start
    echo first-secret >"$REGISTRIES/logins/alice"
    project one 'network: {mode: allowlist, allow: ["*.wild.test:5443", registry.test]}'
    up --trust
    project two 'network: {mode: allowlist, allow: ["open.wild.test:5443", "token.wild.test:5443", "auth.wild.test:5443", "hostile.wild.test:5443", "basic.wild.test:5443", registry.test]}'
    up --trust
    # In this VM, one registry stands for those that podman's service knows from the start.
    root_box 'cat >>/etc/containers/registries.conf.d/0-yard-cache.conf' <<'END'
[[registry]]
location = "basic.wild.test:5443"
mirror = [{ location = "basic.wild.test.5443.cache.yard.internal", insecure = true }]
END
    box 'systemctl --user restart podman.service'
}

tear_down() {
    registry_stop
    stop_yard
}

# new_image REPOSITORY [WORD]: an image of one layer and a config, which no cache has seen.
new_image() {
    local folder
    folder=$(mktemp -d "$WORK/layer.XXX")
    echo "${2:-word}" >"$folder/word"
    head -c 2M /dev/urandom >"$folder/noise"
    put_image "$1" latest "$folder"
}

name_of() { echo "${1%%/*}:5443/${1#*/}"; }
pull() { docker pull --quiet "$(name_of "$1")"; }
image_id() { docker image inspect --format '{{.Id}}' "$(name_of "$1")"; }
config_digest() { jq -r .config.digest "$REGISTRIES/$1/manifests/latest"; }
direct_fetches() { requests "^GET ${1%%/*}/v2/${1#*/}/blobs/.* direct"; }
cache_pids() { pgrep -P "$(daemon_pid)" -f 'yard-egress cache'; }
mirror_of() { box 'podman info --format json' | jq -r --arg name "$1" '.registries[$name].Mirrors // [] | map(.Location) | join(" ")'; }
has_download() { compgen -G "$YARD_CACHE/pulls1/$(jq -r '.layers[0].digest[7:]' "$REGISTRIES/$1/manifests/latest").*.route"; }

# log_in USER PASSWORD [HOST]
log_in() {
    local registry=${3:-token.wild.test}:5443
    docker login --username "$1" --password-stdin "$registry" <<<"$2"
    defer docker --config "$DOCKER_CONFIG" logout "$registry"
}

test_a_second_project_fetches_no_blob_and_sees_a_moved_tag() {
    local repository=open.wild.test/app
    new_image $repository
    attach one
    pull $repository
    attach two
    pull $repository
    gives 2 fetches $repository
    gives "$(name_of $repository)@$(digest_of "$REGISTRIES/$repository/manifests/latest")" \
        docker image inspect --format '{{join .RepoDigests " "}}' "$(name_of $repository)"
    prints "$(name_of $repository)" yard cache ls
    lacks "$(yard net)" yard.internal
    new_image $repository
    pull $repository
    gives "$(config_digest $repository)" image_id $repository
}

test_compose_builds_and_podman_use_the_cache() {
    local repository
    for repository in open.wild.test/{service,base,remote}; do new_image "$repository" "$repository"; done
    attach one
    printf 'services:\n' >compose.yaml
    for repository in service base remote; do echo "  $repository: {image: 'open.wild.test:5443/$repository'}"; done >>compose.yaml
    docker compose pull
    attach two
    docker create open.wild.test:5443/service /word
    printf '%s\n' 'FROM open.wild.test:5443/base AS base' 'FROM scratch' 'COPY --from=base /word /' >Dockerfile
    docker build --output "$WORK/built" .
    gives open.wild.test/base cat "$WORK/built/word"
    podman --remote pull open.wild.test:5443/remote
    for repository in open.wild.test/{service,base,remote}; do gives 2 fetches "$repository"; done
}

test_a_private_image_is_cached_for_those_whose_login_works() {
    local repository=token.wild.test/private/app
    new_image $repository
    new_image $repository-base
    attach one
    log_in alice first-secret
    pull $repository
    echo "FROM $(name_of $repository-base)" >Dockerfile
    docker build .

    attach two
    fails_with unauthorized podman --remote pull "$(name_of $repository)"
    lacks "$OUTPUT" yard.internal
    echo second-secret >"$REGISTRIES/logins/bob"
    log_in bob second-secret
    : >"$REQUESTS"
    pull $repository
    podman --remote pull "$(name_of $repository-base)"
    gives 0 requests '^GET .*/blobs/'
    docker rmi "$(name_of $repository)"
    rm "$REGISTRIES/logins/bob"
    fails_with unauthorized podman --remote pull "$(name_of $repository)"
    for place in "$YARD_CACHE/pulls1" "$YARD_HOME/yardd.log"; do file_lacks "$place" -secret; done
}

test_a_usual_registry_is_cached_for_pulls_and_classic_builds_with_a_login() {
    local repository=basic.wild.test/private/app
    new_image $repository
    attach two
    log_in alice first-secret basic.wild.test
    pull $repository
    docker rmi "$(name_of $repository)"
    mkdir classic
    echo "FROM $(name_of $repository)" >classic/Dockerfile
    DOCKER_BUILDKIT=0 docker build classic
    gives "$(config_digest $repository)" image_id $repository
    gives 2 fetches $repository
}

test_a_manifest_that_lists_anothers_private_layer_gets_none_of_it() {
    local repository=token.wild.test/private/wanted hostile=hostile.wild.test/thief
    new_image $repository
    attach one
    log_in alice first-secret
    pull $repository
    install -D -t "$REGISTRIES/$hostile/manifests" "$REGISTRIES/$repository/manifests/latest"
    install -D -t "$REGISTRIES/$hostile/blobs" "$REGISTRIES/$repository/blobs/$(config_digest $repository)"
    bend $hostile any-head "$(jq '.layers[0].size' "$REGISTRIES/$repository/manifests/latest")"
    attach two
    fails_with 'blob unknown' pull $hostile
}

test_a_refused_registry_or_cdn_has_the_usual_hint() {
    new_image other.wild.test/app
    new_image open.wild.test/far
    bend open.wild.test/far redirect cdn.wild.test
    attach one
    pull other.wild.test/app
    pull open.wild.test/far
    attach two
    fails_with 'to allow it: yard allow other.wild.test:5443' podman --remote pull --retry 0 other.wild.test:5443/app
    fails_with 'to allow it: yard allow cdn.wild.test:5443' podman --remote pull --retry 1 open.wild.test:5443/far
    lacks "$OUTPUT" yard.internal
    prints cdn.wild.test:5443 yard net
}

test_where_the_cache_fails_podman_pulls_by_itself_with_its_own_messages() {
    local repository=open.wild.test/flaky
    attach one
    fails_with 'reading manifest latest in open.wild.test:5443/absent: manifest unknown' podman --remote pull open.wild.test:5443/absent
    lacks "$OUTPUT" Mirror
    echo 'FROM open.wild.test:5443/absent' >Dockerfile
    fails_with 'manifest unknown' docker build .
    lacks "$OUTPUT" Mirror
    new_image $repository
    bend $repository fail
    pull $repository
    gives 2 direct_fetches $repository
}

test_a_pull_outlives_a_kill_of_the_cache() {
    local repository=open.wild.test/killed
    new_image $repository
    bend $repository hold
    attach one
    background pull $repository
    eventually has_download $repository
    cache_pids | xargs kill -9
    unbend $repository hold
    ends_with 0 $!
    gives "$(config_digest $repository)" image_id $repository
}

test_the_off_switch_holds_from_the_next_up() {
    local repository=open.wild.test/switched
    new_image $repository
    attach one
    pull $repository
    project two
    defer env -u YARD_IMAGE_CACHE yard up
    export YARD_IMAGE_CACHE=off
    up
    root_box 'rm -f /run/yard/mirrors/*'
    pull $repository
    gives 2 direct_fetches $repository
    # The agent has not started a second podman in vain.
    gives '' root_box 'find /run/yard -path "*/mirrors/*"'
}

test_what_a_guest_pushes_is_cached_only_once_another_pulls_it_for_its_box() {
    local name=registry.test/pushed-$RANDOM
    attach one
    docker tag localhost/busybox $name
    docker push $name
    mkdir -p "$YARD_CACHE/pulls1"
    file_lacks "$YARD_CACHE/pulls1" "${name#*/}\""
    attach two
    configure_for_test "$(<yard.yaml)"$'\n'"box: {image: $name}"
    box true
    prints $name yard cache ls
}

test_the_guests_own_settings_for_a_registry_win() {
    attach one
    local usual
    usual=$(box 'grep = /etc/containers/registries.conf.d/shortnames.conf' | grep -v docker.io | sed -n '$s|.*= *"\([^/]*\)/.*|\1|p')
    gives "$usual.443.cache.yard.internal" mirror_of "$usual"
    defer root_box 'sed -i "/^# test/,\$d" /etc/containers/registries.conf'
    root_box 'cat >>/etc/containers/registries.conf' <<END
# test
[[registry]]
location = "$usual"
mirror = [{ location = "own.test" }]
END
    gives own.test mirror_of "$usual"
}

test_a_registry_on_the_guests_loopback_is_pulled_from_directly() {
    attach one
    new_image guest/app
    mkdir -p served/v2
    cp -r "$REGISTRIES/guest/app" served/v2
    echo '{}' >served/v2/index.html
    # This server takes a file's type from its ending.
    mv served/v2/app/manifests/{latest,v.oci}
    echo .oci:application/vnd.oci.image.manifest.v1+json >served/httpd.conf
    docker run --detach --name served --network host --volume "$PWD/served:/served:ro" localhost/busybox httpd -f -p 5000 -h /served -c /served/httpd.conf
    defer docker rm --force served
    eventually box 'curl -fsS localhost:5000/v2/'
    docker pull localhost:5000/app:v.oci
    lacks "$(yard cache ls)" localhost
}
