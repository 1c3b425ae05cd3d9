# shellcheck shell=bash
# The least that a warm start can take: QEMU alone restores the same template, with no libvirt, jail
# or yardd, and the agent answers a greeting. The guest gets no identity, firewall or share.

# Prints the arguments of the running VM's QEMU, one on a line, changed to use only files in FOLDER.
bare_arguments() {
    local pid
    pid=$(cut -d' ' -f1 "$YARD_HOME/run/m-$(yard status --json | jq -r .project.id)/hypervisor.pid")
    jq -Rsr --arg folder "$1" --arg ram "$2" -f "$ROOT/bench/bare-qemu.jq" "/proc/$pid/cmdline"
}

# ask_qemu COMMAND [ARGUMENTS]: leaves the answer in $answer.
ask_qemu() {
    echo "{\"execute\": \"$1\", \"arguments\": {${2:-}}}" >&"${qemu[1]}"
    while read -r -u "${qemu[0]}" answer; do
        [[ $answer != '{"error"'* ]] || break
        [[ $answer != '{"return"'* ]] || return 0
    done
    echo "QEMU failed at $1: $answer" >&2
    return 1
}

# restore_bare TEMPLATE FOLDER RAM ARGUMENT…: leaves QEMU running.
restore_bare() {
    local answer=
    cp --sparse=auto "$1/ram" "$3"
    coproc qemu { exec "${@:4}"; }
    ask_qemu qmp_capabilities
    ask_qemu migrate-set-capabilities '"capabilities": [{"capability": "x-ignore-shared", "state": true}]'
    ask_qemu migrate-incoming "\"uri\": \"exec:cat $1/state\""
    until [[ $answer = *'"completed"'* ]]; do ask_qemu query-migrate; done
    ask_qemu cont
    grep -qm 1 yard-ready < <(socat -t 60 - "UNIX-CONNECT:$2/charchannel0,shut-none" <<<'yard-hello 1 floor')
}

# Needs a project that has just started from a primed template, and removes it.
measure_floor() {
    local folder=$SCRATCH/floor ram=/dev/shm/${SCRATCH##*/} arguments template
    mapfile -t arguments < <(bare_arguments "$folder" "$ram")
    template=$(printf '%s\n' "${arguments[@]}" | grep -o '/[^"]*/templates/primed-[0-9a-f]*')
    yard_remove
    mkdir "$folder"
    cp "$template/data.qcow2" "$folder"
    qemu-img create -q -f qcow2 -F qcow2 -u -b "$template/system.qcow2" "$folder/system.qcow2" \
        "$(qemu-img info --output=json -U "$template/system.qcow2" | jq '."virtual-size"')"
    timed floor restore_bare "$template" "$folder" "$ram" "${arguments[@]}"
    echo '{"execute": "quit"}' >&"${qemu[1]}"
    # shellcheck disable=SC2154 # coproc sets it
    wait "$qemu_PID"
    rm -r "$folder" "$ram"
}
