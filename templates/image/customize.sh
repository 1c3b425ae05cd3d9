#!/bin/sh
# Runs inside the new Debian root. Leaves what the host needs in /export.
# The agent and yard's units are not installed here: each cold boot brings them in its initramfs.
set -eu

rm /customize.sh
mkdir /export /var/lib/yard

useradd --uid 1000 --user-group --no-create-home --home-dir /home/yard --shell /bin/bash \
    --password '*' yard
# 65,535 ids, so that guest root fits in the 65,536 that a host user usually has.
echo 'yard:100000:65535' | tee /etc/subuid >/etc/subgid
mkdir /home/yard
rm -f /etc/ssh/ssh_host_*

# Nothing below has work to do in a VM with fixed devices, no network card and no logins.
find /etc/systemd/system /etc/systemd/user -type l -path '*.wants/*' ! -name 'dbus*' -delete
find /usr/lib/systemd/system -type l -path '*.target.wants/*' ! -name 'dbus.socket' \
    ! -name 'systemd-journald*' ! -name 'systemd-sysctl.service' -delete
rm -f /usr/lib/systemd/system-generators/* /usr/lib/systemd/user-generators/* \
    /usr/lib/systemd/user-environment-generators/*
: >/etc/machine-id

version=$(basename /usr/lib/modules/*)
cp "/boot/vmlinuz-$version" /export/kernel
rm -f /boot/*
grep -o -m1 'http[^ ]*' /etc/apt/sources.list >/export/mirror

# The base initramfs: busybox, and the modules for the disks in loading order.
work=$(mktemp -d)
mkdir -p "$work/initrd/bin" "$work/initrd/modules"
cp /usr/bin/busybox "$work/initrd/bin"
modprobe --set-version "$version" --all --show-depends virtio_pci virtio_blk ext4 |
    awk '$1 == "insmod" && !seen[$2]++ { print $2 }' | {
    count=10
    while read -r module; do
        count=$((count + 1))
        busybox xzcat "$module" >"$work/initrd/modules/$count-$(basename "$module" .xz)"
    done
}
(cd "$work/initrd" && find . | busybox cpio -o -H newc) >/export/initrd

# The root of localhost/busybox.
mkdir -p "$work/busybox/bin" "$work/busybox/etc" /usr/share/yard
mkdir -m 1777 "$work/busybox/tmp"
cp /usr/bin/busybox "$work/busybox/bin"
for applet in $(busybox --list); do
    [ "$applet" = busybox ] || ln -s busybox "$work/busybox/bin/$applet"
done
printf 'root:x:0:0:root:/:/bin/sh\nnobody:x:65534:65534:nobody:/:/bin/false\n' \
    >"$work/busybox/etc/passwd"
printf 'root:x:0:\nnogroup:x:65534:\n' >"$work/busybox/etc/group"
tar -C "$work/busybox" -cf /usr/share/yard/busybox.tar .

# podman takes "busybox" for that image, and would ask localhost for a newer one. This sends it to
# where Debian's list of short names has it.
public=$(sed -n 's/^ *"busybox" *= *//p' /etc/containers/registries.conf.d/shortnames.conf)
printf '[[registry]]\nprefix = "localhost/busybox"\nlocation = %s\n' "${public:?}" \
    >/etc/containers/registries.conf.d/yard-busybox.conf

# An empty data disk of the smallest size. The agent grows it, which meta_bg keeps cheap.
mkdir -p "$work/data/home" "$work/data/engine"
cp -a /etc/skel/. "$work/data/home"
chown -R yard:yard "$work/data/home" "$work/data/engine"
mke2fs -q -t ext4 -b 4096 -i 16384 -m 0 -J size=64 -O meta_bg,^resize_inode -L yard-data \
    -d "$work/data" "$work/seed.raw" 1G
gzip -1 <"$work/seed.raw" >/export/seed.raw.gz
rm -r "$work"

# A bind mount shows the root without what is mounted on it, and a second one hides /export.
apt-get clean
find /var/lib/apt/lists -type f -delete
view=$(mktemp -d)
mount --bind / "$view"
mount --bind /home/yard "$view/export"
megabytes=$(du -sxm "$view" | cut -f1)
mke2fs -q -t ext4 -b 4096 -m 0 -O meta_bg,^resize_inode,^has_journal -L yard-system \
    -d "$view" /export/system.raw "$((megabytes * 5 / 4 + 64))M"
umount "$view/export" "$view"
