# shellcheck shell=bash
# The main job, with clients that others wrote and only `yard env` applied.

set_up() {
    mkdir -p "$HOME/.docker/cli-plugins"
    ln -s "$(command -v docker-compose)" "$HOME/.docker/cli-plugins"
    echo '{"auths": {"registry.test": {"auth": "dXNlcjpzZWNyZXQ="}}}' >"$HOME/.docker/config.json"
    project one/app
    cp -r "$ROOT"/examples/hello/{compose.yaml,Dockerfile,site} .
    up
}

# Counts the example's running containers.
services() { docker ps -q --filter label=com.docker.compose.project=app | wc -l; }
has_visited() { prints 'Hello from a container' docker compose exec -T visitor cat /visits/log; }

with_services() {
    attach one/app
    [ "$(services)" = 2 ] || docker compose up --wait
}

test_compose_builds_waits_for_health_and_publishes() {
    attach one/app
    docker compose up --wait
    has "$(fetch localhost:8080)" 'Hello from a container'
    for word in before edited; do
        echo "$word" >site/page.html
        eventually gives "$word" fetch localhost:8080/page.html
    done
    eventually has_visited
}

test_the_box_reaches_services_by_name_and_has_the_clients() {
    with_services
    prints 'Hello from a container' box 'curl -fsS http://web/'
    has "$(box 'docker compose ps --services')" web
}

test_two_projects_of_one_name_keep_apart() {
    with_services
    running two/app
    is "$(docker ps -aq)" ''
    fails_with "in use by the yard project app ($WORK/one/app)" docker run -d -p 8080:80 localhost/busybox sleep 100
    is "$(yard ls --json | jq -c 'map(.state)')" '["running","running"]'
    attach one/app
    gives 2 services
}

test_rm_leaves_no_process_or_file() {
    running two/app
    local id pid pids=("$(part_pid hypervisor)" "$(part_pid file_server)")
    id=$(status .project.id)
    yard rm --force
    for pid in "${pids[@]}"; do is_gone "$pid"; done
    is "$(find "$YARD_HOME" -name "*$id*")" ''
    [ -d .git ]
}

test_a_volume_and_containers_survive_down_and_up() {
    with_services
    eventually has_visited
    listens 8080
    yard down
    state_is stopped
    is_closed 8080
    up
    is "$(status .start)" warm
    has "$(podman --remote run --rm -v app_visits:/v localhost/busybox cat /v/log)" 'Hello from a container'
    is "$(docker compose ps -aq | wc -l)" 2
    docker compose down -v
}

test_images_go_to_and_come_from_a_registry_with_the_hosts_authority() {
    attach one/app
    docker tag localhost/busybox registry.test/tools/busybox
    docker push registry.test/tools/busybox
    docker rmi registry.test/tools/busybox
    podman --remote pull registry.test/tools/busybox
    has "$(fetch https://registry.test/v2/_catalog --cacert "$SSL_CERT_FILE")" tools/busybox
    has "$(yard net)" registry.test:443
}

test_short_names_mean_docker_hub() {
    attach one/app
    has "$(engine /v4.0.0/libpod/info | jq -c .registries.search)" '["docker.io"]'
}

test_the_users_registry_logins_stay_out_unless_asked() {
    attach one/app
    file_lacks "$DOCKER_CONFIG/config.json" registry.test
    is "$REGISTRY_AUTH_FILE" "$DOCKER_CONFIG/config.json"
    configure_for_test 'registryLogins: host'
    attach one/app
    is "${DOCKER_CONFIG:-unset}" unset
}

test_podman_compose_runs_a_service() {
    attach one/app
    mkdir small
    cd small
    printf 'services:\n  web:\n    image: localhost/busybox\n    command: httpd -f -h /site\n    ports: ["8081:80"]\n    volumes: ["../site:/site"]\n' >compose.yaml
    podman-compose up -d
    eventually prints 'Hello from a container' fetch localhost:8081
    podman-compose down -t 0
}

# Its reaper's image would have to come from Docker Hub.
test_testcontainers_maps_a_port_and_binds_the_socket() {
    attach one/app
    TESTCONTAINERS_RYUK_DISABLED=true NODE_PATH=$ROOT/build/tools/node_modules node "$ROOT/tests/vm/testcontainers.js"
}

test_the_devcontainers_cli_builds_starts_and_runs_a_command() {
    attach one/app
    mkdir -p editor/.devcontainer
    cd editor
    printf 'FROM localhost/busybox\nRUN echo built >/made\n' >.devcontainer/Dockerfile
    echo '{"build": {"dockerfile": "Dockerfile"}, "postCreateCommand": "echo created >note"}' >.devcontainer/devcontainer.json
    # Without a fresh list of withdrawn features, the CLI would ask the internet for one.
    mkdir -p "$WORK/devcontainercli-$USER"
    echo '{}' >"$WORK/devcontainercli-$USER/control-manifest.json"
    local devcontainer=(env "TMPDIR=$WORK" "$ROOT/build/tools/node_modules/.bin/devcontainer") container
    container=$("${devcontainer[@]}" up --workspace-folder . | pick .containerId)
    defer docker rm --force "$container"
    gives $'built\ncreated' "${devcontainer[@]}" exec --workspace-folder . cat /made note
    gives created cat note
}
