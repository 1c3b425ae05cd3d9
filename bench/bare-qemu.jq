# Turns the command line that libvirt gave a VM's QEMU into one that runs alone, an argument on each
# line. Its writable disks and its sockets are in $folder, its RAM is $ram, and QMP is on stdio.
def pairs: . as $all | range(length) | select($all[.] | startswith("-"))
    | [$all[.], ($all[. + 1] // "-" | select(startswith("-") | not))];

def is_libvirts: .[0] == "-mon" or .[0] == "-sandbox" or (.[1] // "" | test("charmonitor|masterKey"));

def own_files:
    if .[0] == "-chardev" then .[1] |= sub("id=(?<id>\\w+),fd=\\d+"; "id=\(.id),path=\($folder)/\(.id)")
    elif .[0] == "-object" then .[1] |= (fromjson | ."mem-path" = $ram | tojson)
    elif .[0] == "-blockdev" then .[1] |= sub("\"[^\"]*/(m-[0-9a-f]+|disk1)/"; "\"\($folder)/")
    else . end;

split("\u0000")[:-1] | .[0], (.[1:] | pairs | select(is_libvirts | not) | own_files[]), "-qmp", "stdio"
