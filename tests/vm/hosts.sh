# shellcheck shell=bash
# Runs as root: hosts that change under a running VM, or lack something.

set_up() {
    chmod -fR a+rX "$YARD_CACHE" || true
    mkdir "$YARD_HOME" "$WORK/cache"
    mount -t tmpfs -o size=200m small "$WORK/cache"
    mount -t tmpfs -o size=400m small "$YARD_HOME"
    project app
    up
}

test_a_new_resolver_counts_at_once() {
    attach app
    exits 6 box 'curl -fsS vpn.test'
    background dnsmasq --keep-in-foreground --conf-file=/dev/null --pid-file= --no-resolv --user=root \
        --listen-address=127.0.0.1 --bind-interfaces --host-record=vpn.test,203.0.113.10
    eventually listens 53
    cp /etc/resolv.conf "$WORK/resolv.conf"
    defer cp "$WORK/resolv.conf" /etc/resolv.conf
    echo 'nameserver 127.0.0.1' >/etc/resolv.conf
    gives 'hello from the world' box 'curl -fsS vpn.test'
}

test_ports_work_without_ipv6() {
    attach app
    echo four >index.html
    defer sysctl -q net.ipv6.conf.lo.disable_ipv6=0
    sysctl -q net.ipv6.conf.lo.disable_ipv6=1
    background box 'exec busybox httpd -f -p 7100'
    eventually gives four fetch 127.0.0.1:7100
    is "$(yard ports --json | pick '.[0].host_addresses')" '["127.0.0.1"]'
}

test_a_run_sees_into_a_file_system_that_is_mounted_in_the_repo() {
    attach app
    mkdir inner
    mount -t tmpfs inner inner
    defer umount inner
    echo within >inner/file
    exits 0 yard run -- sh -c 'echo changed >>inner/file; cat inner/file'
    has "$OUTPUT" $'within\nchanged'
}

test_a_full_host_disk_is_named_and_loses_nothing() {
    attach app
    box 'echo whole >~/data; sync'
    defer rm -f "$YARD_HOME/filler"
    fails_with 'No space left' cp /dev/zero "$YARD_HOME/filler"
    fails_with "the host's disk is nearly full" box 'dd if=/dev/urandom of=~/more bs=1M count=20 conv=fsync'
    exits 1 yard restart
    has "$OUTPUT" "the host's disk is full"
    rm "$YARD_HOME/filler"
    yard up
    is "$(box 'touch ~/after; cat ~/data')" whole
}

test_with_no_room_for_a_template_it_boots_cold_and_says_why() {
    attach app
    ln -s "$YARD_CACHE"/{images,seeds,kvm.json} "$WORK/cache"
    YARD_CACHE=$WORK/cache exits 0 yard restart
    has "$OUTPUT" 'saving a booted VM needs 1GiB'
    is "$(status .start)" cold
}

tear_down() {
    defer umount --lazy "$YARD_HOME" "$WORK/cache"
    stop_yard
}
