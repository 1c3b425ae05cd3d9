# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for an inner shell
# The disk of a stock host. Its user `me` has sudo and is in the kvm group, and has at home:
#
#   yard.deb        this checkout's package
#   released.deb    the package of the release whose VMs an upgrade must take over
#   source/         a copy of the checkout, configured for /opt/yard and built
#   clone/          another, as scripts/setup leaves it
#   image.tar.zst   a guest image; released-image.tar.zst is the one that the release builds
#
# They are built here, since in the emulated host that would take hours.

RELEASED=d810583
STOCK_PACKAGES=apparmor,curl,dbus,dbus-user-session,docker-cli,docker-compose,initramfs-tools,iproute2,jq,kmod
STOCK_PACKAGES+=,libpam-systemd,login,openssh-server,procps,rsync,sudo,systemd,systemd-sysv,udev,util-linux-extra
EMULATOR_ENTRY=/proc/sys/fs/binfmt_misc/qemu-aarch64

in_stock_root() { root_enter "$HOST_ROOT" "$ROOT" /checkout -- bash -ec "$1"; }

# The tools of an arm64 root run through qemu-user.
disk_offer_emulator() {
    [ "$HOST_ARCHITECTURE" = arm64 ] || return 0
    apt-get install -qq -y --no-install-recommends arch-test qemu-system-arm qemu-user qemu-user-binfmt >/dev/null
    [ -e /proc/sys/fs/binfmt_misc/register ] || mount -t binfmt_misc binfmt /proc/sys/fs/binfmt_misc
    [ ! -e "$EMULATOR_ENTRY" ] || return 0
    cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
    OWN_EMULATOR=$EMULATOR_ENTRY
}

disk_forget_emulator() { [ -z "${OWN_EMULATOR:-}" ] || echo -1 >"$OWN_EMULATOR"; }

settle_system() {
    echo 'w /sys/kernel/mm/transparent_hugepage/shmem_enabled - - - - always' >"$HOST_ROOT/etc/tmpfiles.d/huge-pages.conf"
    [ ! -e "$HOST_ROOT/home/me" ] || return 0
    printf '[Match]\nName=en*\n[Network]\nDHCP=ipv4\n' >"$HOST_ROOT/etc/systemd/network/wire.network"
    echo '/dev/vda / ext4 defaults 0 0' >"$HOST_ROOT/etc/fstab"
    echo 'me ALL=(ALL) NOPASSWD: ALL' >"$HOST_ROOT/etc/sudoers.d/me"
    echo stock >"$HOST_ROOT/etc/hostname"
    in_stock_root 'systemctl --quiet enable systemd-networkd
        systemctl --quiet mask systemd-networkd-wait-online apt-daily.timer apt-daily-upgrade.timer
        useradd --create-home --shell /bin/bash --groups kvm me'
}

# The build of an earlier run stays, but no source file that has since been moved or removed.
copy_checkout() {
    in_stock_root "git init --quiet /home/me/$1
        git -C /home/me/$1 clean --quiet --force -d
        git -C /checkout ls-files -z --cached --others --exclude-standard |
            rsync -a --from0 --files-from=- --ignore-missing-args /checkout /home/me/$1"
}

# The root's own compiler would take half an hour under qemu-user.
cross_compile() (
    in_stock_root 'cd /home/me/clone && MAKEFLAGS=--dry-run scripts/setup >/dev/null'
    apt-get install -qq -y --no-install-recommends gcc-aarch64-linux-gnu >/dev/null
    cd "$HOST_ROOT/home/me/clone"
    export PKG_CONFIG_SYSROOT_DIR=$HOST_ROOT PKG_CONFIG_LIBDIR=$HOST_ROOT/usr/lib/aarch64-linux-gnu/pkgconfig:$HOST_ROOT/usr/share/pkgconfig
    ./configure --quiet --host=aarch64-linux-gnu "CC=aarch64-linux-gnu-gcc --sysroot=$HOST_ROOT"
    make --silent --jobs "$(nproc)"
)

build_package() {
    copy_checkout clone
    if [ "$HOST_ARCHITECTURE" = arm64 ]; then
        cross_compile
    else
        in_stock_root /home/me/clone/scripts/setup
    fi
    in_stock_root 'cd /home/me/clone && make --silent --old-file=all deb >/dev/null && mv build/yard_*.deb ../yard.deb'
}

build_source() {
    copy_checkout source
    in_stock_root 'cd /home/me/source
        [ -e build/config.mk ] || { autoreconf --install && ./configure --quiet --prefix=/opt/yard; }
        make --silent --jobs "$(nproc)"'
}

build_released() {
    local built
    built=$(RELEASES=$ROOTS/releases tests/releases/build "$RELEASED" --image)
    cp "$built/image.tar.zst" "$HOST_ROOT/home/me/released-image.tar.zst"
    [ ! -e "$HOST_ROOT/home/me/released.deb" ] || return 0
    in_stock_root "mkdir -p /var/released && cd /var/released
        git -C /checkout archive $RELEASED | tar -x
        scripts/setup
        make --silent deb >/dev/null
        mv build/yard_*.deb /home/me/released.deb"
}

# One for each recipe and architecture, which all hosts share.
build_image() {
    local folder lock
    folder=$ROOTS/image-$HOST_ARCHITECTURE-$(cat templates/image/* | sha256sum | cut -c1-12)
    exec {lock}>"$folder.lock"
    flock "$lock"
    if [ ! -e "$folder.tar.zst" ]; then
        echo "Building a guest image for $HOST_ARCHITECTURE"
        rm -rf "$folder" && mkdir "$folder"
        templates/image/build.sh "$folder" "$HOST_ARCHITECTURE" /usr/share/keyrings/debian-archive-keyring.gpg \
            >"$SCRATCH/image.log" 2>&1 || { tail "$SCRATCH/image.log" && return 1; }
        jq -n --arg arch "$(in_stock_root 'uname -m')" '{version: 1, arch: $arch, built: now | floor}' >"$folder/image.json"
        tar -C "$folder" --zstd -cf "$folder.draft" image.json kernel initrd {system,seed}.qcow2 ca-certificates.crt mirror
        mv "$folder.draft" "$folder.tar.zst"
        rm -rf "$folder"
    fi
    exec {lock}>&-
    cp "$folder.tar.zst" "$HOST_ROOT/home/me/image.tar.zst"
}

# disk_make SUITE TEST_FILE…: leaves disk.raw, kernel, initrd and the ssh key in $SCRATCH.
disk_make() {
    disk_offer_emulator
    root_make "$HOST_ROOT" "$1" "$HOST_ARCHITECTURE" "$STOCK_PACKAGES,linux-image-cloud-$HOST_ARCHITECTURE"
    settle_system
    build_package
    [[ $* != *source.sh* ]] || build_source
    [[ $* != *upgrade.sh* ]] || build_released
    build_image
    ssh-keygen -q -t ed25519 -N '' -f "$SCRATCH/key"
    install -D "$SCRATCH/key.pub" "$HOST_ROOT/home/me/.ssh/authorized_keys"
    in_stock_root 'chown -R me:me /home/me'
    echo '127.0.0.1 localhost stock' >"$HOST_ROOT/etc/hosts"
    : >"$HOST_ROOT/etc/resolv.conf"
    cp "$HOST_ROOT"/boot/vmlinuz-* "$SCRATCH/kernel"
    cp "$HOST_ROOT"/boot/initrd.img-* "$SCRATCH/initrd"
    mkfs.ext4 -q -d "$HOST_ROOT" "$SCRATCH/disk.raw" 24G >/dev/null
}
