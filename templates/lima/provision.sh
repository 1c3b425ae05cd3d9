# shellcheck shell=sh disable=SC2154
# Lima runs this as root at every boot. yard puts $ruleset and $hosts before it.
set -eu
PATH=$PATH:/usr/sbin:/sbin

if ! command -v nft >/dev/null; then
    dnf -y install nftables || { apt-get update && apt-get -y install nftables; }
fi
nft=$(command -v nft)

mkdir -p /etc/yard
printf '%s\n' "$ruleset" >/etc/yard/firewall.nft
"$nft" -f /etc/yard/firewall.nft

# At later boots, the last rules hold from before there is a network until this script runs.
cat >/etc/systemd/system/yard-firewall.service <<END
[Unit]
Description=yard's firewall
DefaultDependencies=no
Wants=network-pre.target
Before=network-pre.target sysinit.target
[Service]
Type=oneshot
ExecStart=$nft -f /etc/yard/firewall.nft
[Install]
WantedBy=sysinit.target
END
systemctl enable --no-reload yard-firewall.service

sed -i '/# yard$/d' /etc/hosts
printf '%s' "$hosts" | sed 's/$/ # yard/' >>/etc/hosts

# Lima fills this in.
user='{{.User}}'

# Containers that use the engine, such as testcontainers' clean-up, bind /var/run/docker.sock.
ln -sfn "/run/user/$(id -u "$user")/podman/podman.sock" /var/run/docker.sock

# The last match wins, and this file is read last. What stays is what Lima's own checks and
# shutdown run, and a look at the firewall.
cidata=/mnt/lima-cidata
cat >/etc/yard/sudoers <<END
"$user" ALL=(ALL:ALL) NOPASSWD: !ALL
"$user" ALL=(root) NOPASSWD: $(command -v cat) $cidata/param.env, \\
    $(command -v diff || echo /usr/bin/diff) -q /run/lima-ssh-ready $cidata/meta-data, \\
    $(command -v diff || echo /usr/bin/diff) -q /run/lima-boot-done $cidata/meta-data, \\
    $(command -v grep) -q ^user_allow_other /etc/fuse.conf, \\
    $(command -v grep) -q ^user_allow_other /etc/fuse.conf /etc/fuse3.conf, \\
    /sbin/shutdown -h now, \\
    $nft list table inet yard
END
visudo -c -q -f /etc/yard/sudoers
install -m 440 /etc/yard/sudoers /etc/sudoers.d/zz-yard
