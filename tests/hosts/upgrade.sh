# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the host's shell
# The package is upgraded while a VM of the released one runs.

# shellcheck source=tests/hosts/support/machine.sh
. "$ROOT/tests/hosts/support/machine.sh"

# The released yard starts no VM without this rule.
LOCAL_RULES=/etc/apparmor.d/local/usr.sbin.libvirtd
load_rules() { on_host "echo '$1' | sudo tee $LOCAL_RULES; sudo apparmor_parser --replace /etc/apparmor.d/usr.sbin.libvirtd"; }

set_up() {
    host_boot
    install_package released.deb
    load_rules '/usr/libexec/yard/yard-jail PUx, signal, ptrace, unix,'
    on_host 'yard image import released-image.tar.zst; git init -q app; yard -C app up --cold; yard -C app box -- sh -c "echo kept >~/note"'
}

note() { on_host 'yard -C app box -- sh -c "cat ~/note"'; }

test_an_upgrade_leaves_the_vm_running_and_the_new_daemon_takes_it_over() {
    local pid
    pid=$(hypervisor_pid)
    install_package yard.deb
    load_rules ''
    is "$(note)" kept
    on_host 'yard daemon stop'
    on_host 'yard -C app up'
    is "$(note) $(hypervisor_pids)" "kept $pid"
    has "$(on_host 'yard -C app logs')" 'taken over from an earlier yardd'
    on_host 'yard -C app restart --cold'
    is "$(note) $(status_on_host app .accel)" 'kept kvm'
    has "$(on_host "cat /proc/$(hypervisor_pid)/cgroup")" app.slice/yard-
}
