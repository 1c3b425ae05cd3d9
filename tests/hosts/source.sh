# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the host's shell
# yard from its source, on a stock host and on one that is made to act like other distributions.

# shellcheck source=tests/hosts/support/machine.sh
. "$ROOT/tests/hosts/support/machine.sh"

set_up() {
    host_boot
    on_host 'clone/build/yard image import image.tar.zst; clone/build/yard daemon stop; git init -q app'
    # Ubuntu's kernel takes all capabilities from a user namespace, unless a profile names the
    # program. Debian's has no such switch, but does the same to all that runs under this profile.
    # Ubuntu leaves yardd, which is outside the namespace, its owner's right to look into QEMU.
    on_host 'sudo apparmor_parser --replace' <<'END'
abi <abi/4.0>,
profile like-ubuntu flags=(attach_disconnected) {
  capability sys_ptrace,
  userns, network, signal, dbus, unix, mqueue, ptrace, mount, umount, pivot_root,
  change_profile -> like-ubuntu,
  /{,**} rwlkm,
  /** pix,
  /usr/bin/{sudo,newuidmap,newgidmap} ux,
}
END
}

# Each test begins with no VM and no daemon, so that it decides which yardd runs, and how.
after_each() { on_host 'clone/build/yard down --all; clone/build/yard daemon stop'; }

like_ubuntu() { on_host "aa-exec -p like-ubuntu bash -ec '$1'"; }

install_from_source() { on_host 'cd source; make --silent; sudo make --silent install'; }

# finding NAME COMMAND_PREFIX: what a new daemon's doctor says of that. Emulation inside this host
# would take hours, so KVM is insisted on.
finding() {
    on_host "export YARD_ACCEL=kvm; yard daemon stop; ${2:-bash -c} 'yard doctor --json; yard daemon stop'" |
        jq -r --arg name "$1" '.findings[] | select(.name == $name) | "\(.level) \(.detail) \(.fix)"'
}

test_under_ubuntus_restriction_doctor_and_up_give_the_command_and_setup_arranges_it() {
    local fix='apparmor-profile add /home/me/clone/build/yard-jail'
    exits 1 like_ubuntu 'clone/build/yard doctor'
    has "$OUTPUT" "$fix"
    exits 1 like_ubuntu 'clone/build/yard -C app up'
    has "$OUTPUT" "$fix"
    lacks_message "$OUTPUT" Booting
    on_host 'clone/build/yard daemon stop'
    defer on_host 'sudo clone/templates/host/apparmor-profile remove clone/build/yard-jail'
    exits 0 like_ubuntu clone/scripts/setup
    has "$OUTPUT" 'Installing an AppArmor profile'
    exits 0 like_ubuntu 'clone/build/yard doctor; clone/build/yard daemon stop'
    has "$OUTPUT" 'with accelerator kvm and tier vm'
}

test_the_demo_runs_in_a_clone() {
    exits 0 on_host clone/scripts/demo
    has "$OUTPUT" 'Hello from a container'
    lacks "$OUTPUT" emulat
    lacks "$OUTPUT" 'AppArmor'
    is "$(hypervisor_pids)" ''
}

test_make_install_with_another_prefix_runs_the_main_job() {
    install_from_source
    is "$(on_host 'command -v yard')" /opt/yard/bin/yard
    main_job_runs hello
    on_host 'yard -C hello rm --force; yard daemon stop'
    like_ubuntu '/opt/yard/libexec/yard/yard-jail --try-ids'
}

test_doctor_names_a_module_a_group_and_newgrp() {
    install_from_source
    on_host 'sudo modprobe --remove kvm_amd'
    has "$(finding KVM)" 'sudo modprobe kvm_amd'
    on_host 'sudo modprobe kvm_amd; sudo udevadm settle; sudo gpasswd --delete me kvm'
    has "$(finding KVM)" 'sudo usermod -aG kvm'
    has "$(finding KVM 'sudo usermod -aG kvm me; bash -c')" "joined the group of /dev/kvm after"
    has "$(finding 'subordinate ids' 'sg kvm -c')" 'problem newuidmap refuses, because `newgrp`'
    exits 1 on_host 'sg kvm -c "yard -C app up"'
    has "$OUTPUT" 'newgrp'
    lacks_message "$OUTPUT" 'booting cold'
    on_host 'yard daemon stop'
}

test_a_profile_that_refuses_qemu_is_named() {
    local profile='profile strict-qemu /usr/bin/qemu-system-x86_64 { }'
    install_from_source
    on_host 'sudo apparmor_parser --replace' <<<"$profile"
    defer on_host "yard daemon stop; sudo apparmor_parser --remove <<<'$profile'"
    exits 1 on_host 'yard doctor'
    has "$OUTPUT" 'aa-complain strict-qemu'
    exits 1 on_host 'yard -C app up'
    has "$OUTPUT" 'aa-complain strict-qemu'
}

test_uninstall_stops_the_vms_and_leaves_nothing() {
    install_from_source
    on_host 'yard -C app up'
    hypervisor_pid
    on_host 'sudo make -C source uninstall'
    is "$(hypervisor_pids)" ''
    gives '' on_host 'find /opt/yard ! -type d; find /etc/apparmor.d -maxdepth 1 -name "*yard*"'
}
