# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for an inner shell
# Runs as root: each test makes a host that lacks something, in a mount namespace of its own.

# on_host SET_UP COMMAND: the command runs as the ordinary user, with a daemon of its own.
on_host() {
    install -d -o tester "$WORK/user" "$WORK/user/y" "$WORK/user/app" "$WORK/user/app/.git"
    chmod a+x "$WORK"
    YARD_HOME=$WORK/user/y unshare --mount bash -ec "cd $WORK/user/app
        cover() { echo \"\$2\" >$WORK/cover.\$\$.\${1##*/}; mount --bind $WORK/cover.\$\$.\${1##*/} \"\$1\"; }
        $1
        trap 'as_tester yard daemon stop' EXIT
        as_tester $2"
}
# finding SET_UP NAME
finding() { { on_host "$1" 'yard doctor --json' || true; } | jq -r --arg name "$2" '.findings[] | select(.name == $name) | "\(.level) \(.detail) \(.fix)"'; }

NO_KVM="mkdir -p $WORK/dev; mount -t tmpfs dev $WORK/dev; cp -a /dev/null /dev/urandom $WORK/dev; mount --move $WORK/dev /dev"
WSL='cover /proc/sys/kernel/osrelease 5.15.167.4-microsoft-standard-WSL2'

after_each() { on_host : 'yard rm --force'; }

test_a_whole_host_is_ready_and_gets_no_project() {
    exits 0 on_host : 'yard doctor'
    has "$OUTPUT" 'The libvirt backend can run here'
    has "$OUTPUT" 'trial VM             it started warm'
    is "$(find "$WORK"/user/y/{projects,runs} -mindepth 1; find "$WORK/user/y/run" -name 'm-*')" ''
}

test_kvm_that_is_missing_or_denied() {
    has "$(finding "$NO_KVM; cover /proc/cpuinfo 'flags: fpu '" KVM)" 'warning there is no /dev/kvm: the CPU offers no virtualisation turn on'
    has "$(finding "$NO_KVM; install -m 660 -g disk /dev/null /dev/kvm" KVM)" 'usermod -aG disk'
    has "$(finding "$NO_KVM; install -m 600 /dev/null /dev/kvm; export YARD_ACCEL=kvm" KVM)" 'problem only root may open'
}

# A cache with no image, and a builder that only shows that it was asked.
NO_IMAGE="export YARD_CACHE=$WORK/user/cache; cover $(command -v mmdebstrap) $'#!/bin/sh\\necho the build began; exit 1'
    chmod +x $(command -v mmdebstrap)"

test_doctor_fails_where_up_fails_although_all_is_installed() {
    local server=$ROOT/build/yard-share host
    host="cover $server $'#!/usr/bin/sh\\n[ \$1 != --try ] || exit 0\\necho out of order >&2; exit 1'; chmod +x $server"
    has "$(finding "$host" 'trial VM')" 'out of order'
    exits 1 on_host "$host" 'yard up'
    has "$OUTPUT" 'out of order'
    lacks_message "$OUTPUT" 'trying again'
    lacks_message "$OUTPUT" 'booting cold'

    exits 1 on_host "$host; $NO_IMAGE" 'yard up'
    has "$OUTPUT" 'out of order'
    lacks_message "$OUTPUT" 'Building the guest image'
    exits 1 on_host "$NO_IMAGE" 'yard doctor'
    has "$OUTPUT" 'the build began'
}

test_a_host_that_cannot_filter_its_shares_is_told_why() {
    local server=$ROOT/build/yard-share host
    host="cover $server $'#!/usr/bin/sh\\necho no seccomp here >&2; exit 1'; chmod +x $server"
    has "$(finding "$host" 'share filter')" $'problem yard-share failed with status 1:\nno seccomp here no folder is shared without it'
    exits 1 on_host "$host" 'yard up'
    has "$OUTPUT" 'no seccomp here'
}

test_a_missing_keyring_is_named_before_a_build() {
    local host="$NO_IMAGE; mount -t tmpfs none /usr/share/keyrings"
    has "$(finding "$host" debian-archive-keyring)" 'sudo apt-get install debian-archive-keyring'
    exits 1 on_host "$host" 'yard up'
    has "$OUTPUT" 'sudo apt-get install debian-archive-keyring'
    lacks_message "$OUTPUT" 'Building the guest image'
}

test_a_limit_is_named_also_by_up() {
    local limit
    for limit in '-n 512' '-v 1400000' '-f 500000'; do
        has "$(finding "ulimit $limit" limits)" "run \`ulimit ${limit% *} hard\`"
        exits 1 on_host "ulimit $limit" 'yard up'
        has "$OUTPUT" "ulimit ${limit% *} hard"
    done
}

test_a_primary_group_from_newgrp_is_named_also_by_up() {
    local host='as_tester() { HOME=$WORK/user setpriv --reuid tester --regid disk --groups tester "$@"; }'
    has "$(finding "$host" 'subordinate ids')" 'problem newuidmap refuses, because `newgrp` or `sg` has made disk'
    exits 1 on_host "$host" 'yard up'
    has "$OUTPUT" 'has made disk'
}

test_the_qemu_of_rhel_is_found() {
    local qemu host
    qemu=$(command -v qemu-system-x86_64)
    host="mount -t tmpfs -o mode=755 rhel /usr/libexec; cp $qemu /usr/libexec/qemu-kvm; cover $qemu ''"
    is "$(finding "$host" qemu-system-x86_64)" 'ok /usr/libexec/qemu-kvm null'
}

# Debian has no virtqemud. Its libvirtd stands in, with the QEMU driver alone and the other's socket.
test_a_host_with_split_libvirt_daemons_starts_a_vm() {
    install -D "$(command -v libvirtd)" "$WORK/split/real"
    install /dev/stdin "$WORK/split/virtqemud" <<END
#!/bin/sh
/usr/bin/ln -sf libvirt-sock "\$XDG_RUNTIME_DIR/libvirt/virtqemud-sock"
exec $WORK/split/real "\$@"
END
    exits 0 on_host "cover $(command -v libvirtd) ''; PATH=\$PATH:$WORK/split" 'yard doctor'
    has "$OUTPUT" "$WORK/split/virtqemud"
    has "$OUTPUT" 'it started warm'
}

test_a_missing_program_gets_this_distributions_command_also_from_up() {
    local host
    host="cover $(command -v qemu-img) ''; cover /etc/os-release ID=fedora"
    has "$(finding "$host" qemu-img)" 'problem qemu-img is not installed sudo dnf install qemu-img'
    exits 1 on_host "$host" 'yard up'
    has "$OUTPUT" 'sudo dnf install qemu-img'
}

test_no_user_namespaces_also_from_up() {
    install -d -m 755 "$WORK/jail"
    # A chroot is one of the things that rule them out.
    local host="mount --rbind / $WORK/jail"
    exits 1 on_host "$host; as_tester() { chroot $WORK/jail as_tester \"\$@\"; }" "yard -C $WORK/user/app doctor"
    has "$OUTPUT" 'problem  user namespaces'
    exits 1 on_host "$host; as_tester() { chroot $WORK/jail as_tester \"\$@\"; }" "yard -C $WORK/user/app up"
    has "$OUTPUT" 'finds a problem with user namespaces'
}

test_ids_watches_room_and_a_windows_drive() {
    has "$(finding "cover /etc/subuid ''" 'subordinate ids')" 'usermod --add-subuids'
    has "$(finding 'cover /proc/sys/fs/inotify/max_user_watches 8192' 'file watches')" 'sysctl fs.inotify.max_user_watches'
    has "$(finding "mount -t tmpfs -o size=10m,uid=tester,mode=700 small $WORK/user/y" 'room for data')" 'problem '
    has "$(finding "cover /proc/meminfo $'MemTotal: 8000000 kB\nMemAvailable: 1000 kB'" memory)" 'warning'
    has "$(finding "$WSL; mount -t tmpfs drives /mnt; mkdir -p /mnt/c/app/.git; cd /mnt/c/app" 'project folder')" 'Windows drive'
}
