# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the host's shell
# The .deb on a stock host, through that host's day: logouts, a suspend, a shutdown and removal.

# shellcheck source=tests/hosts/support/machine.sh
. "$ROOT/tests/hosts/support/machine.sh"

set_up() {
    host_boot
    install_package yard.deb
    on_host 'yard image import image.tar.zst; git init -q second'
}

write_note() { on_host "yard -C second box -- sh -c 'echo $1 >~/note'"; }
note() { on_host "yard -C second box -- sh -c 'cat ~/note'"; }

test_the_main_job_runs_under_kvm_with_apparmor_enforcing() {
    has "$(on_host 'sudo cat /sys/kernel/security/apparmor/profiles')" 'libvirtd (enforce)'
    main_job_runs hello
    on_host 'cd hello; eval "$(yard env)"; docker compose down; yard down'
    on_host 'yard -C second up'
    is "$(status_on_host second .start)" warm
}

test_a_shutdown_stops_the_guests_in_order_and_loses_nothing() {
    on_host 'cd second; eval "$(yard up)"
        docker run -d -v "$PWD:/w" localhost/busybox sh -c "trap \"echo asked >/w/farewell; exit\" TERM; touch /w/begun; sleep 9999 & wait"
        until [ -e begun ]; do sleep 1; done
        yard box -- sh -c "echo just-written >~/note"'
    on_host 'sudo systemctl poweroff' || true
    eventually host_is_off
    host_boot
    is "$(status_on_host second .state)" stopped
    is "$(on_host 'cat second/farewell')" asked
    is "$(note)" just-written
}

test_doctor_starts_a_vm_under_kvm() {
    exits 0 on_host 'yard doctor'
    has "$OUTPUT" 'with accelerator kvm and tier vm'
    has "$OUTPUT" 'systemd stops the VMs cleanly'
}

user_manager_stopped_since() { on_host "sudo journalctl --since @$1 -u user@1000.service" | grep 'Stopped user@1000'; }

# Stays logged out for longer than logind keeps the service manager of a user who has left.
stay_logged_out() {
    local mark=waited-$RANDOM
    on_host "sudo systemd-run --quiet --collect sh -c 'sleep 15; echo $mark >/dev/console'"
    eventually grep "$mark" "$WORK/console"
}

test_vms_have_a_scope_of_their_own_and_outlive_the_last_logout() {
    local pid
    on_host 'yard -C second up'
    pid=$(hypervisor_pid)
    has "$(on_host "cat /proc/$pid/cgroup")" user@1000.service/app.slice/yard-
    stay_logged_out
    is "$(hypervisor_pids)" "$pid"
}

guest_clock_is_right() {
    on_host 'before=$(date +%s); guest=$(yard -C second box -- date +%s); [ $guest -ge $((before - 2)) ] && [ $guest -le $(($(date +%s) + 2)) ]'
}

test_the_guest_knows_the_time_after_a_suspend() {
    local pid
    on_host 'yard -C second up'
    pid=$(hypervisor_pid)
    on_host 'sudo systemd-run --quiet --on-active=2 systemctl suspend'
    eventually prints suspended host_monitor 'info status'
    # The length of the host's sleep, by which the guest's clock falls behind.
    sleep 20
    host_monitor system_wakeup
    eventually host_has_booted
    has "$(on_host 'sudo journalctl -k')" 'PM: suspend exit'
    PATIENCE=60 eventually guest_clock_is_right
    is "$(hypervisor_pids)" "$pid"
}

test_a_logout_that_kills_processes_stops_the_vms_in_order_unless_the_user_lingers() {
    local pid since
    defer on_host 'sudo rm /etc/systemd/logind.conf.d/kill.conf; sudo systemctl restart systemd-logind'
    on_host 'yard down --all; yard daemon stop
        sudo mkdir -p /etc/systemd/logind.conf.d
        printf "[Login]\nKillUserProcesses=yes\n" | sudo tee /etc/systemd/logind.conf.d/kill.conf
        sudo systemctl restart systemd-logind
        sudo loginctl enable-linger me'
    write_note lingering
    pid=$(hypervisor_pid)
    stay_logged_out
    is "$(hypervisor_pids)" "$pid"
    is "$(on_host 'pgrep -cf "^[^ ]*yard-keeper launch"' || true)" 0

    since=$(on_host 'sudo loginctl disable-linger me; date +%s')
    write_note before-the-logout
    stay_logged_out
    eventually user_manager_stopped_since "$since"
    is "$(hypervisor_pids)" ''
    has "$(on_host 'yard -C second logs | tail -n 5')" 'stopped on request'
    is "$(note)" before-the-logout
}

test_the_unit_takes_over_restarts_without_the_vms_and_stops_them_at_a_reboot() {
    local pid
    defer on_host 'yard down --all; yard daemon stop; sudo loginctl disable-linger me'
    on_host 'sudo loginctl enable-linger me; yard -C second up'
    pid=$(hypervisor_pid)
    defer on_host 'systemctl --user disable --now yardd'
    on_host 'systemctl --user enable --now yardd'
    eventually on_host 'grep yardd.service /proc/$(yard daemon status --json | jq .pid)/cgroup'
    write_note taken-over
    is "$(hypervisor_pids)" "$pid"
    on_host 'yard -C second restart'
    pid=$(hypervisor_pid)
    on_host 'systemctl --user restart yardd'
    eventually on_host 'yard daemon status'
    is "$(note) $(hypervisor_pids)" "taken-over $pid"
    on_host 'yard -C second box -- sh -c "echo under-the-unit >~/note"'
    on_host 'sudo systemctl reboot' || true
    eventually host_is_off
    host_boot
    eventually on_host 'yard daemon status'
    is "$(note)" under-the-unit
}

test_removal_stops_the_vms_and_keeps_their_data() {
    write_note outlives-the-package
    has "$(on_host 'sudo find /usr /etc -maxdepth 5 -name "*yard*"')" /usr/bin/yard
    on_host 'sudo apt-get purge -qq -y yard'
    is "$(on_host 'pgrep -l "qemu-system|virtiofsd|yard" || [ $? = 1 ]')" ''
    gives '' on_host 'sudo find /usr /etc -maxdepth 5 -name "*yard*"'
    lacks "$(on_host 'sudo cat /sys/kernel/security/apparmor/profiles')" yard
    install_package yard.deb
    is "$(note)" outlives-the-package
}
