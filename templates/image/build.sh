#!/bin/sh
# Builds the guest's system disk, kernel and base initramfs into an empty folder.
# Usage: build.sh OUTPUT DEBIAN_ARCH KEYRING
#
# As an ordinary user mmdebstrap runs its hooks under a subordinate id that cannot read this
# folder or write OUTPUT, so files cross only through its upload and download hooks.
set -eu

recipe=$(cd "$(dirname "$0")" && pwd)
cd "$1"
arch=$2
keyring=$3
PATH=$PATH:/usr/sbin:/sbin

ln -s "$recipe" recipe
packages=$(tr '\n' ',' <recipe/packages)linux-image-cloud-$arch

# A system behind a cache or a snapshot of the archive takes old indexes. Only testing's expire.
fresh_only=true
! command -v apt-config >/dev/null || eval "$(apt-config shell fresh_only Acquire::Check-Valid-Until/b)"

# shellcheck disable=SC2016 # mmdebstrap expands $1 in hooks
mmdebstrap --mode=unshare --variant=extract --verbose --skip=output/dev \
    --architectures="$arch" --keyring="$keyring" --include=podman,crun,netavark,aardvark-dns \
    --aptopt='Acquire::Retries "3"' --aptopt="Acquire::Check-Valid-Until \"$fresh_only\"" \
    --setup-hook='sed -i /-security/d "$1/etc/apt/sources.list"' \
    forky testing.tar

# Of the emulators for containers of other architectures, those that registries have images for.
set --
for emulated in aarch64 arm i386 ppc64le riscv64 s390x x86_64; do
    set -- "$@" "--dpkgopt=path-include=/usr/bin/qemu-$emulated"
done

# The setup hook takes security updates from the main mirror's host, so that a build
# behind a firewall or a cache needs one host only.
# shellcheck disable=SC2016 # mmdebstrap expands $1 in hooks
INITRD=No mmdebstrap --mode=unshare --variant=minbase --format=null --verbose \
    --architectures="$arch" --keyring="$keyring" --include="$packages" \
    --dpkgopt='path-exclude=/usr/share/doc/*' \
    --dpkgopt='path-exclude=/usr/share/locale/*' \
    --dpkgopt='path-exclude=/usr/bin/qemu-*' "$@" \
    --aptopt='Acquire::Retries "3"' \
    --aptopt='APT::Install-Recommends "false"' \
    --setup-hook='list="$1/etc/apt/sources.list"
        mirror=$(grep -o -m1 "http[^ ]*" "$list")
        sed -i "s|http[^ ]*-security |$mirror-security |" "$list"' \
    --customize-hook='mkdir "$1/testing"' \
    --customize-hook='tar-in testing.tar /testing' \
    --customize-hook='upload recipe/add-engine.sh /add-engine.sh' \
    --customize-hook='chroot "$1" sh /add-engine.sh' \
    --customize-hook='upload recipe/customize.sh /customize.sh' \
    --customize-hook='chroot "$1" sh /customize.sh' \
    --customize-hook='download /export/kernel kernel' \
    --customize-hook='download /export/initrd initrd' \
    --customize-hook='download /export/seed.raw.gz seed.raw.gz' \
    --customize-hook='download /etc/ssl/certs/ca-certificates.crt ca-certificates.crt' \
    --customize-hook='download /export/mirror mirror' \
    --customize-hook='download /export/system.raw system.raw' \
    trixie /dev/null

echo "I: packing the disks"
gzip -dc seed.raw.gz | dd of=seed.raw bs=64K conv=sparse status=none
qemu-img convert -f raw -O qcow2 seed.raw seed.qcow2
qemu-img convert -f raw -O qcow2 system.raw system.qcow2
qemu-img resize -q system.qcow2 32G
rm recipe testing.tar seed.raw.gz seed.raw system.raw
