# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the guest's shell
# Templates, sleep, and what goes back to the host.

# A size, and so a template, of its own, since a test damages that.
export YARD_MEMORY=1088MiB
# These are the only VMs with more than one CPU.
[ "$(nproc)" = 1 ] || YARD_CPUS=2

set_up() {
    rm -rf "$YARD_CACHE"/templates/*-"${YARD_MEMORY%MiB}"
    project app 'disk: 4GiB'
    yard up >/dev/null 2>"$WORK/first-start"
    echo "$(status .start) $(templates_in_making)" >"$WORK/after-first-start"
    gives 4 disk_gib
    box 'echo a-projects-own-words >~/file'
}

templates_in_making() { yard daemon status --json | jq .templates_in_making; }
await_templates() { PATIENCE=300 eventually gives 0 templates_in_making; }

# A VM of the usual size, started from its template.
warm_app() {
    attach app
    await_templates
    [ "$(status '"\(.state) \(.start)"')" = 'running warm' ] || yard restart
}

disk_gib() { box 'df -BG --output=size ~' | tail -n 1 | tr -dc 0-9; }
identity() { box 'echo "$(hostname) $(cat /etc/machine-id) $(head -c 8 /dev/urandom | od -An -tx8)"'; }
clock_is_right() { local now && now=$(box 'date +%s') && [ $((now - EPOCHSECONDS)) -le 1 ] && [ $((EPOCHSECONDS - now)) -le 3 ]; }
# The folders of the templates that the VM runs on: a primed one first, if there is one.
templates() { grep -o '/[^"]*/templates/[^/]*' "$YARD_HOME/run/m-$(status .project.id)/hypervisor.json"; }

test_a_new_size_boots_cold_at_once_and_gets_its_template_behind_it() {
    has "$(cat "$WORK/first-start")" 'is made in the background'
    lacks_message "$(cat "$WORK/first-start")" 'Booting a template'
    gives 'cold 1' cat "$WORK/after-first-start"
    warm_app
    gives warm status .start
}

test_a_trace_has_the_steps_of_host_and_guest_and_comes_only_on_request() {
    warm_app
    YARD_TRACE=1 exits 0 yard restart
    grep -E '^trace +[0-9]+ ms +\+[0-9]+  host: starting QEMU$' <<<"$OUTPUT"
    grep -E '^trace +[0-9]+ ms +\+[0-9]+  guest: mounting the data disk took [0-9]+ ms$' <<<"$OUTPUT"
    exits 0 yard restart
    lacks "$OUTPUT" 'starting QEMU'
    lacks "$(yard logs)" 'starting QEMU'
}

test_a_new_project_finds_podman_answering_on_a_disk_of_its_own() {
    warm_app
    own_project primed
    YARD_TRACE=1 exits 0 yard up
    has "$OUTPUT" 'host: making the data disk'
    lacks "$OUTPUT" 'mounting the data disk'
    eval "$(yard env)"
    gives '' docker ps --all --quiet
    docker run --rm -v kept:/kept localhost/busybox sh -c 'echo written >/kept/file'
    yard restart
    gives written docker run --rm -v kept:/kept localhost/busybox cat /kept/file
    own_project also-primed
    up
    gives '' docker volume ls --quiet
}

# damage FILE: in a way that the cache does not notice.
damage() {
    touch -r "$1" "$WORK/time"
    head -c 4096 /dev/zero | dd of="$1" conv=notrunc status=none
    touch -r "$WORK/time" "$1"
}

test_a_primed_template_that_does_not_load_costs_no_cold_boot_and_is_remade() {
    local folder file
    warm_app
    own_project before
    up
    folder=$(templates | grep /primed-)
    for file in state data.qcow2; do
        damage "$folder/$file"
        yard rm --force
        yard up
        is "$(status .start) $(templates | wc -l)" 'warm 1'
        yard rm --force
        yard up
        await_templates
        yard rm --force
        yard up
        is "$(templates | grep /primed-)" "$folder"
    done
}

podman_naps() { [[ $(box 'ps -o stat= -p "$(pgrep -nf "^/usr/bin/podman system service")"') = T* ]]; }

test_an_idle_podman_naps_and_neither_clients_nor_containers_notice() {
    warm_app
    eventually podman_naps
    box 'podman ps'
    docker run -d --name napping --restart always -v "$PWD:/repo" localhost/busybox \
        sh -c 'echo start >>/repo/starts; until rm /repo/end 2>/dev/null; do sleep 0.2; done'
    defer docker rm --force napping
    eventually podman_naps
    touch end
    eventually gives $'start\nstart' cat starts
    podman_naps
    # A client that only waits is served without a new connection.
    background docker events --filter event=kill --format '{{.Action}}' >"$WORK/events"
    eventually exits 1 podman_naps
    box 'for _ in 1 2 3 4 5 6; do sleep 1; ! ps -o stat= -C podman | grep T; done'
    docker kill --signal USR1 napping
    eventually gives kill cat "$WORK/events"
}

test_a_napping_podman_still_takes_a_signal() {
    local pid
    warm_app
    eventually podman_naps
    pid=$(box 'pgrep -nf "^/usr/bin/podman system service"')
    box 'kill "$1"' "$pid"
    eventually box '[ ! -e "/proc/$1" ]' "$pid"
    docker ps
}

test_an_agent_that_crashed_during_a_nap_wakes_podman() {
    warm_app
    eventually podman_naps
    root_box 'systemctl kill --kill-whom=main --signal=KILL yard-agent' || true
    eventually timeout 20 docker ps
}

test_clones_differ_and_know_the_time() {
    local first second folder
    warm_app
    box 'cp ~/file /tmp/file'
    read -ra first <<<"$(identity)"
    gives "$YARD_CPUS" box nproc
    own_project Other_One
    read -ra second <<<"$(identity)"
    is "$(status .start) ${first[0]} ${second[0]}" 'warm yard-app yard-other-one'
    differs "${first[1]}" "${second[1]}"
    differs "${first[2]}" "${second[2]}"
    clock_is_right
    # The file system takes a little of the 100 GiB for itself.
    gives 99 disk_gib
    box 'test ! -e ~/file; test ! -e /tmp/file'
    is "$(templates | wc -l)" 2
    for folder in $(templates); do
        grep -rqF yard-agent "$folder"
        file_lacks "$folder" a-projects-own-words
    done
}

test_the_clock_is_set_again_after_a_pause() {
    attach app
    root_box 'date -s "-1 hour"'
    eventually clock_is_right
}

test_provision_scripts_run_at_each_start_and_a_failing_one_fails_up() {
    own_project scripted $'provision:\n- script: id -u >/system\n- {mode: user, script: "#!/bin/bash\\necho $UID >>ran"}'
    up
    yard restart
    gives $'1000\n1000' cat ran
    gives 0 box 'cat /system'
    configure 'provision: [{script: "curl -s intranet.test || echo the cause >&2; exit 3"}]'
    exits 1 yard restart
    has "$OUTPUT" 'yard allow intranet.test'
    has "$OUTPUT" 'the cause'
    state_is failed
    exits 1 yard doctor
    has "$OUTPUT" 'problem  trial VM             provision script 1 failed'
}

below() { [ "$(status "$1")" -lt "$2" ]; }

test_memory_and_disk_go_back_by_themselves() {
    warm_app
    box 'head -c 300M /dev/zero | tr "\0" x >~/large; sync'
    local memory disk
    memory=$(status .memory_used)
    disk=$(status .disk_used)
    PATIENCE=150 eventually below .memory_used $((memory - (250 << 20)))
    box 'rm ~/large'
    eventually below .disk_used $((disk - (250 << 20)))
}

test_a_larger_disk_keeps_the_data_and_a_smaller_is_refused() {
    attach app
    await_templates
    echo 'disk: 8GiB' >yard.yaml
    exits 0 yard up --trust
    has "$OUTPUT" 'yard restart'
    YARD_CPUS=1 YARD_MEMORY=768MiB yard restart --cold
    is "$(status .start) $(templates_in_making)" 'cold 0'
    gives 1 box nproc
    gives a-projects-own-words box 'cat ~/file'
    gives 8 disk_gib
    defer configure 'disk: 8GiB'
    echo 'disk: 2GiB' >yard.yaml
    exits 2 yard trust
    has "$OUTPUT" 'cannot shrink'
}

# That nothing happens can only be seen over time: here four times the idle limit.
stays_awake() {
    for _ in {1..8}; do
        sleep 1
        state_is running
    done
}

test_work_keeps_it_awake_then_it_sleeps_and_a_connection_wakes_it() {
    warm_app
    box 'setsid sh -c "echo \$\$ >/tmp/work.pid; exec sleep 600" >/dev/null 2>&1 & until [ -s /tmp/work.pid ]; do sleep 0.1; done'
    configure_for_test "$(<yard.yaml)"$'\nidle: 2s'
    stays_awake
    docker run -d --name busy --init localhost/busybox sleep 600
    box 'kill "$(cat /tmp/work.pid)"'
    stays_awake
    local pid
    pid=$(part_pid hypervisor)
    docker stop busy
    eventually state_is sleeping
    is_gone "$pid"
    yard daemon stop
    state_is sleeping
    is "$(docker ps -a --format '{{.Names}}')" busy
}

test_a_template_that_does_not_load_gives_a_cold_boot_and_is_remade() {
    warm_app
    local folder builder old=$YARD_CACHE/templates/0000000000000000
    folder=$(templates)
    damage "$folder/state"
    exits 0 yard restart
    has "$OUTPUT" 'booting cold, because'
    mkdir "$old"
    touch -d '30 days ago' "$old/manifest.json"
    exits 0 yard restart
    has "$OUTPUT" 'is made in the background'
    # A daemon that stops leaves no builder behind, and the next start makes the template after all.
    eventually compgen -G "$YARD_HOME/run/w-*/hypervisor.pid"
    builder=$(cut -d' ' -f1 "$YARD_HOME"/run/w-*/hypervisor.pid)
    yard daemon stop
    is_gone "$builder"
    [ ! -e "$folder.draft" ]
    yard restart
    warm_app
    is "$(status .start) $(box 'cat ~/file')" 'warm a-projects-own-words'
    [ ! -e "$old" ]
}

test_an_interrupted_image_build_leaves_nothing_and_delays_no_other_project() {
    mkdir "$WORK/slow"
    printf '#!/bin/sh\necho $$ >>%s/builds\nexec sleep 600\n' "$WORK" >"$WORK/slow/mmdebstrap"
    chmod +x "$WORK/slow/mmdebstrap"
    for name in one two; do
        own_project "$name"
        PATH=$WORK/slow:$PATH YARD_CACHE=$WORK/cache background yard up 2>>"$WORK/progress"
    done
    eventually grep 'Waiting for the guest image' "$WORK/progress"
    eventually test -s "$WORK/builds"
    is "$(wc -l <"$WORK/builds")" 1
    yard -C "$WORK/app" box true
    yard -C "$WORK/one" down
    yard -C "$WORK/two" down
    state_is stopped
    is "$(find "$WORK/cache/images" -mindepth 1 ! -name '*.lock')" ''
    while read -r pid; do is_gone "$pid"; done <"$WORK/builds"
}
