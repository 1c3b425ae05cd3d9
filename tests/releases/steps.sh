# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the guest's shell
# Uses of yard whose answers are promised. The recorder takes them with a release, and the tests
# take them with today's yard. Add steps for what a release adds, and never change or remove one.

# shellcheck source=tests/releases/support.sh
. "$ROOT/tests/releases/support.sh"

project_id() { yard status --json | jq -r .project.id; }

steps_of_usage() {
    local shell
    status_of yard --help
    status_of yard --version
    status_of yard no-such-verb
    status_of yard status --no-such-option
    status_of yard allow
    status_of yard box --no-such-option
    status_of yard run
    status_of yard snapshot save
    status_of yard daemon status
    for shell in bash zsh fish; do status_of yard completion "$shell"; done
    status_of yard completion no-such-shell
    status_of yard status
    json_of yard ls --json
    json_of yard daemon status --json
    reply_to daemon
    reply_to ls
    reply_to status
    reply_to no-such-operation
    reply_to daemon 'version: 999'
    status_of yard daemon stop
}

steps_of_a_project() {
    local format id operation
    enter app
    json_of yard status --json
    json_of yard up --dry-run --json
    # With no guest image and no builder of one, it finds no mirror of this host's.
    mkdir "$PLACE/mute" && ln -s /bin/false "$PLACE/mute/mmdebstrap"
    PATH=$PLACE/mute:$PATH YARD_CACHE=$PLACE/no-cache status_of yard init
    json_of yard trust --json
    printf 'network: {mode: allowlist, allow: [site.test]}\npassEnv: [TOKEN]\n' >yard.yaml
    json_of yard status --json
    reply_to trust
    reply_to trust 'approve: "not the digest"'
    json_of yard trust --json
    json_of yard trust --git --json
    reply_to trust 'git: true'
    for format in sh fish github; do lines_of yard env --format "$format"; done
    json_of yard env --format json
    json_of yard env --json
    status_of yard allow other.test 203.0.113.11:22
    status_of yard allow --for 1h '*.wild.test'
    status_of yard deny site.test
    status_of yard allow 'no such host'
    reply_to grant 'rules: ["six.test:7000"], allow: true, seconds: 600'
    reply_to grant 'rules: ["other.test"], allow: false'
    json_of yard net --json
    json_of yard ports --json
    json_of yard runs ls --json
    json_of yard snapshot ls --json
    json_of yard -C ../app ls --json
    status_of yard runs show last
    status_of yard snapshot restore --force absent
    status_of yard verify
    for operation in env status plan locate net runs scarcity posture init down; do reply_to "$operation"; done
    reply_to plan 'as_trusted: true'
    reply_to down 'all: true'
    status_of yard down
    status_of yard down --all

    id=$(project_id)
    reply_to status "id: \"$id\", folder: \"/\""
    mv ../app ../moved && enter moved
    status_of yard adopt "$id"
    mv ../moved ../again && enter again
    reply_to adopt "id: \"$id\""
    status_of yard rm
    status_of yard rm --force "$id"
    enter fresh
    reply_to init
    reply_to rm
    json_of yard ls --json

    enter untrusted 'network: {mode: open}'
    status_of yard up
    status_of yard box -- true
    reply_to up
    enter mistaken 'cpus: many'
    status_of yard up
    reply_to plan
}

# plan_of NAME CONFIG
plan_of() {
    enter "$@"
    json_of yard trust --json
    json_of yard up --dry-run --json
}

steps_of_config_keys() {
    mkdir -p "$PLACE"/{library,output,trees} "$PLACE"/all/{docs,cache}
    touch "$PLACE/all/Containerfile"
    unset YARD_CPUS YARD_MEMORY
    plan_of all "backend: libvirt
cpus: 1
memory: 768m
disk: 20GB
images: [{location: 'https://site.test/image.tar', arch: x86_64, digest: 'sha256:$(printf '%064d' 0)'}]
packages: [make, jq]
provision: [{script: a}, {mode: system, script: b}, {mode: user, script: c}, {mode: image, script: d}]
mounts: [{location: ../library}, {location: ../output, writable: yes}]
worktrees: ../trees
share: {readonly: [docs], guestOnly: [cache], hooks: writable}
ports: {bind: 127.0.0.2, remap: {80: 8080}, ignore: [9229]}
network:
  mode: allowlist
  allow: [site.test, '*.wild.test:80,443', '203.0.113.0/24:8000-8100', '[2001:db8::10]:*', '@own']
  sets: {own: [other.test]}
  hostPorts: [5432]
isolation: {minimum: emulated}
box: {containerfile: Containerfile}
passEnv: [TOKEN]
registryLogins: host
ssh: {forwardAgent: true}
idle: 1h30m"
    export YARD_CPUS=1 YARD_MEMORY=1GiB
    plan_of others '{box: {image: localhost/busybox}, share: {hooks: readonly}, registryLogins: project, idle: never,
        isolation: {minimum: vm}, network: {mode: none}, memory: 2G}'
    # The hosts in a set follow its vendor, so only the names are promised.
    enter sets "network: {mode: public, allow: [$(printf "'@%s', " anthropic dockerhub ecr-public gcr gemini ghcr github mcr openai quay)]}"
    status_of yard trust
    status_of yard up --dry-run
    plan_of open 'network: {mode: open}'
    mv yard.yaml yard.yml
    json_of yard up --dry-run --json
    echo '{enforce: {network: {mode: allowlist}, isolation: {minimum: vm}}, packages: [git]}' >"$YARD_HOME/config.yaml"
    json_of yard up --dry-run --json
    enter enforced
    json_of yard up --dry-run --json
    rm "$YARD_HOME/config.yaml"
}

# use_another_backend NAME CONFIG
use_another_backend() {
    enter "$@"
    json_of yard up --trust --json
    json_of yard status --json
    json_of yard up --dry-run --json
    json_of yard restart --json
    status_of yard box -- sh -c 'exit 7'
    status_of yard snapshot save a
    reply_to box
    status_of yard down
}

steps_of_other_backends() {
    use_standins 2.2.0
    enter lima && echo 'images: []' >machine.yaml
    use_another_backend lima '{backend: lima, lima: {template: machine.yaml, vmType: qemu}}'
    status_of yard rm -f
    use_standins 5.4.2
    use_another_backend podman 'backend: podman'
    status_of yard rm -f
}

# steps_of_images FILE: with an image that the release exported.
steps_of_images() {
    export YARD_CACHE=$PLACE/cache
    cp "$1" image.tar.zst
    status_of yard image import image.tar.zst --digest "sha256:$(printf '%064d' 0)"
    json_of yard image import image.tar.zst --digest "sha256:$(sha256sum <image.tar.zst | cut -d' ' -f1)" --json
    json_of yard image ls --json
    json_of yard image export again.tar.zst --json
    lines_of tar -tf again.tar.zst
    status_of cmp <(tar -xOf image.tar.zst) <(tar -xOf again.tar.zst)
    json_of yard image prune --json
    reply_to image 'action: "ls"'
    reply_to image "action: \"export\", file: \"$PLACE/third.tar.zst\""
    reply_to image "action: \"import\", file: \"$PLACE/third.tar.zst\""
    reply_to image 'action: "prune"'
}

PUBLISHED_PORT=18431

# A VM with a container, a published port, a grant, a denial and a snapshot.
# start_the_vm [COMMAND…]: the command runs before the first snapshot is saved.
start_the_vm() {
    enter app 'network: {mode: allowlist, allow: [site.test, elsewhere.test]}'
    git config core.pager less
    echo 'from the repo' >index.html
    yard up --trust --cold >/dev/null
    yard box -- sh -ec 'echo saved >~/note
        podman run -d --name web -p "$1:80" -v "$PWD:/www" localhost/busybox sh -c "trap exit TERM; httpd -p 80 -h /www; sleep 9999 & wait"' \
        sh "$PUBLISHED_PORT"
    yard allow other.test
    yard deny elsewhere.test
    "$@"
    yard snapshot save first
    yard box -- sh -ec 'echo later >~/note; curl -fsS site.test other.test; ! curl -fsS a.wild.test'
}

steps_with_a_running_vm() {
    local operation
    json_of yard up --json
    json_of yard status --json
    json_of yard ls --json
    json_of yard ports --json
    json_of yard net --json
    json_of yard snapshot ls --json
    json_of eval 'yard logs --json | jq -s "map(select(.source == \"yard\"))[0]"'
    for operation in up env status locate scarcity posture box ssh; do reply_to "$operation"; done
    reply_to net 'since: 1'
    reply_to box 'root: true, or_ssh: true'
    reply_to ssh 'connect: true'
    reply_to control-port 'port: 18432'
    reply_to snapshot 'action: "save", name: "second"'
    json_of yard snapshot save third --json
    json_of yard snapshot rm third --json
    TOKEN=passed lines_of yard box -e TOKEN --env GIVEN=given -- sh -c 'echo "$TOKEN $GIVEN $PWD"; exit 7'
    lines_of yard box --root -- id -u
    status_of yard cp index.html box:copied
    status_of yard cp box:copied returned
    lines_of cat returned
    yard ssh-config >"$PLACE/ssh-config"
    lines_of ssh -F "$PLACE/ssh-config" "$(awk '$1 == "Host" { print $2 }' "$PLACE/ssh-config")" cat copied
    json_of yard verify --json
}

# These start more VMs, from a template.
steps_with_runs() {
    lines_of yard run -e GIVEN=given --from first --network allowlist --timeout 10m --write -- \
        sh -c 'echo "$GIVEN"; cat ~/note; curl -fsS site.test >/results/page; touch written; exit 3'
    status_of test -e written
    json_of yard runs ls --json
    json_of yard runs show last --json
    lines_of eval 'yard runs export last | tar -t | sort'
    reply_to runs
    reply_to runs 'run: "last"'
    reply_to run 'command: ["true"], variables: [], network: "none", seconds: 600, write: false'
    json_of yard doctor --json
    reply_to doctor
}

# On the state that a release stored.
steps_on_stored_state() {
    local name
    for name in app layered lima; do
        enter "$name"
        json_of yard status --json
        json_of yard up --dry-run --json
        reply_to trust
    done
    json_of yard ls --json
    enter trees/branch
    reply_to locate
    enter app
    json_of yard net --json
    json_of yard snapshot ls --json
    json_of yard runs ls --json
    name=$(yard runs ls --json | jq -r '.[0].id')
    json_of yard runs show "$name" --json
    lines_of eval "yard runs export $name | tar -t | sort"
    lines_of eval "yard runs export $name | tar -xO $name/output $name/results/page | sort"
    git config core.editor vi
    json_of yard status --json
}
