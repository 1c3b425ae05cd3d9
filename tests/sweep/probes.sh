# shellcheck shell=sh
# Functions for probes that run in a container. They hide whether the kernel has cgroups 1 or 2.

# cgroup FILE_IN_2 FILE_IN_1
cgroup() { cat "/sys/fs/cgroup/$1" 2>/dev/null || cat "/sys/fs/cgroup/$2"; }
cpu_quota() { cgroup cpu.max cpu/cpu.cfs_quota_us | cut -d' ' -f1; }
cpu_period() { cgroup cpu.max cpu/cpu.cfs_period_us | cut -d' ' -f2; }
memory_limit() { cgroup memory.max memory/memory.limit_in_bytes; }

process_status() { sed -n "s/^$1:.//p" "/proc/${2:-self}/status"; }
has_capability() { echo $((0x$(process_status CapBnd) >> $1 & 1)); }
mount_type() { awk -v at="$1" '$2 == at { type = $3 } END { print type }' /proc/mounts; }
mount_options() { awk -v at="$1" '$2 == at { all = $4 } END { print all }' /proc/mounts | tr , '\n' | grep -E "^($2)\$" | sort; }
kilobytes() { df -k "$1" | awk 'END { print $2 }'; }
writable() { if touch "$1/.probe" 2>/dev/null; then rm "$1/.probe" && echo writable; else echo read-only; fi; }
page() { for _ in 1 2 3 4 5; do wget -T 5 -qO- "http://$1/" && return; sleep 1; done; return 1; }
resolves() { if nslookup -type=a -timeout=2 "$1" | grep -q '^Name:'; then echo resolves; else echo unknown; fi; }
