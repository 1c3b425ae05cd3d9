# shellcheck shell=bash
# What a set of processes takes of the host.

# Prints the given processes and all that descend from them, each once.
with_descendants() {
    ps -e -o pid= -o ppid= | awk -v roots="$*" '
        { parent[$1] = $2 }
        END {
            for (i = split(roots, list); i > 0; i--) is_root[list[i]] = 1
            for (pid in parent) {
                for (up = pid; !(up in is_root) && (up in parent); ) up = parent[up]
                if (up in is_root) print pid
            }
        }'
}

# A page that several processes map is divided among them. A VM's RAM file counts once and whole,
# whether it is mapped or not. Only root may read the maps of a process that is not dumpable, so for
# other users all its resident pages count, which is too much rather than too little.
kibibytes_of() {
    local proc=/proc/$1 ram_file=/proc/$1/fd/900 maps
    if ! maps=$(cat "$proc/smaps_rollup"); then
        awk '/^VmRSS:/ { print $2 }' "$proc/status"
    elif [ -e "$ram_file" ]; then
        awk -v blocks="$(stat -L -c %b "$ram_file")" '/^Pss_(Anon|File):/ { sum += $2 } END { print sum + blocks / 2 }' OFMT=%.0f <<<"$maps"
    elif grep -q 'memfd:' "$proc/maps"; then
        # The file server maps the same RAM file.
        awk '/^Pss_(Anon|File):/ { sum += $2 } END { print sum }' <<<"$maps"
    else
        awk '/^Pss:/ { print $2 }' <<<"$maps"
    fi
}

mebibytes_of() {
    local pid
    for pid; do kibibytes_of "$pid"; done | awk '{ sum += $1 } END { printf "%.1f", sum / 1024 }'
}

# The processes' own time, and that of the children that they have waited for.
cpu_seconds_of() {
    local pid
    for pid; do sed 's/.*) //' "/proc/$pid/stat"; done |
        awk -v tick="$(getconf CLK_TCK)" '{ sum += $12 + $13 + $14 + $15 } END { printf "%.2f", sum / tick }'
}
