# Turns {side, round, measure, value} samples into medians, spreads and ratios. Every value is a
# cost, and a ratio is yard's divided by the other side's, so below 1 is in yard's favour.
def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
def summary: map(.value) | {median: median, min: min, max: max, samples: length};
def quotient($ours; $theirs): ($theirs | map(.value) | median) as $divisor
    | select($divisor > 0) | ($ours | map(.value) | median) / $divisor;

# `min` and `max` are those of the ratios within each round.
def ratio($ours; $theirs):
    [$theirs | group_by(.round)[] | .[0].round as $round | quotient($ours | map(select(.round == $round)); .)]
    | {median: quotient($ours; $theirs), min: min, max: max};

. as $samples
| [
    ["image", "s", "Building the guest image"],
    ["template", "s", "First start, which makes the template"],
    ["new", "s", "New project, to podman's first answer"],
    ["floor", "s", "Bare QEMU restoring that template"],
    ["container", "s", "New project, to a container's output"],
    ["stop", "s", "Stopping"],
    ["stopped", "s", "Starting a stopped project"],
    ["wake", "s", "Waking from sleep"],
    ["cold", "s", "up --cold"],
    ["run", "s", "run -- true"],
    ["tenth-start", "s", "Starting a tenth project"],
    ["tenth-to-first", "x", "That, against the first of the ten"],
    ["shell", "s", "box -- true"],
    ["list", "s", "status"],
    ["ping", "s", "API round trip"],
    ["socket-in", "s", "\($mebibytes) MiB through the socket, in"],
    ["socket-out", "s", "\($mebibytes) MiB through the socket, out"],
    ["port-in", "s", "\($mebibytes) MiB through a published port, in"],
    ["port-out", "s", "\($mebibytes) MiB through a published port, out"],
    ["upload", "s", "\($mebibytes) MiB uploaded by the VM"],
    ["download", "s", "\($mebibytes) MiB downloaded by the VM"],
    ["connect", "s", "One outbound connection"],
    ["files", "s", "\($files) small files in the share"],
    ["git-status", "s", "git status in a large repository"],
    ["idle-cpu", "%", "Idle CPU, of one core"],
    ["memory", "MiB", "Idle memory"],
    ["ten-memory", "MiB", "Memory of ten new projects"],
    ["daemon-peak", "MiB", "yardd's peak under a slow reader"]
]
| map(. as [$measure, $unit, $name]
    # Lima does not sleep, so what it has in place of waking is a start.
    | ($samples | map(select(.measure == $measure or [$measure, .measure, .side] == ["wake", "stopped", "lima"])) | group_by(.side) | map({key: .[0].side, value: .}) | from_entries) as $sides
    | select($sides.yard)
    | {$measure, $name, $unit, sides: ($sides | map_values(summary)),
       ratios: ($sides | del(.yard) | map_values(ratio($sides.yard; .)))})
| {$accel, $baseline, measures: .}
