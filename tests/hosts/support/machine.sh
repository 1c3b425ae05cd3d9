# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for an inner shell
# The stock host, as the tests see it. Each test file has a fresh copy of the disk.
#
# QEMU emulates a CPU with virtualisation, and the host's kernel runs real KVM on that. It has one
# CPU, since nested guests have failed on more. Each exit from a nested guest takes about a
# millisecond, so the host's shared memory has huge pages, which spare it many.

export PATIENCE=900

# Each call is a login session of its own.
on_host() {
    ssh -F none -i "$SCRATCH/key" -p 2222 -o LogLevel=ERROR -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null \
        -o ConnectTimeout=120 me@127.0.0.1 "set -eo pipefail; export YARD_MEMORY=1GiB PATH=\$PATH:/opt/yard/bin:/usr/sbin; $1"
}

# QEMU ends when the host reboots, too.
host_boot() {
    local machine=(qemu-system-x86_64 -machine q35 -cpu max) console=ttyS0
    if [ "$HOST_ARCHITECTURE" = arm64 ]; then
        machine=(qemu-system-aarch64 -machine 'virt,virtualization=on,gic-version=3' -cpu cortex-a72) console=ttyAMA0
    fi
    [ -e "$WORK/disk.qcow2" ] || qemu-img create -q -f qcow2 -F raw -b "$SCRATCH/disk.raw" "$WORK/disk.qcow2"
    "${machine[@]}" -accel tcg,tb-size=512 -m 5G -nodefaults -display none -no-reboot -daemonize -pidfile "$WORK/pid" \
        -serial "file:$WORK/console" -monitor "unix:$WORK/monitor,server,nowait" \
        -kernel "$SCRATCH/kernel" -initrd "$SCRATCH/initrd" -append "console=$console root=/dev/vda rw quiet mitigations=off" \
        -drive "file=$WORK/disk.qcow2,if=virtio,cache=unsafe" -device virtio-rng-pci \
        -netdev user,id=wire,restrict=on,hostfwd=tcp:127.0.0.1:2222-:22 -device virtio-net-pci,netdev=wire,romfile=
    eventually host_has_booted
}

host_has_booted() { on_host 'systemctl is-system-running --wait || true' || { sleep 2 && false; }; }
host_monitor() { echo "$1" | socat - "UNIX-CONNECT:$WORK/monitor"; }
host_is_off() { [ ! -e "$WORK/pid" ] || is_gone "$(cat "$WORK/pid")"; }

host_pull_plug() {
    host_is_off || kill "$(cat "$WORK/pid")"
    eventually host_is_off
}

tear_down() { host_pull_plug; }

install_package() { on_host "sudo apt-get install -qq -y ./$1"; }

# The main job, in a copy of the example. It must run under KVM. On a busy machine the example's
# health check never gets its answer in time, so the copy does without.
main_job_runs() {
    on_host "[ -d $1 ] || { cp -r clone/examples/hello $1 && git init -q $1; }"
    on_host "cat >$1/compose.yaml" <<<'services: {web: {build: ., init: true, ports: ["8080:80"], volumes: ["./site:/site:ro"]}}'
    exits 0 on_host "cd $1"'
        eval "$(yard up)"
        yard status
        docker compose up -d
        curl -sS --retry 60 --retry-delay 2 --retry-all-errors localhost:8080
        yard verify
        yard run -- true'
    [ -z "${TRANSCRIPT:-}" ] || echo "$OUTPUT" >>"$TRANSCRIPT"
    has "$OUTPUT" 'Hello from a container'
    lacks_message "$OUTPUT" 'booting cold'
    is "$(status_on_host "$1" '"\(.accel) \(.isolation.tier) \(.start)"')" 'kvm vm warm'
}

# status_on_host PROJECT JQ_FILTER
status_on_host() { on_host "yard -C $1 status --json" | jq -r "$2"; }

# pgrep's status 1 means that there is none.
hypervisor_pids() { on_host 'pgrep qemu-system || [ $? = 1 ]' | xargs; }
hypervisor_pid() { hypervisor_pids | grep -xE '[0-9]+'; }
