# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the guest's shell
# `yard box`, and the other ways in.

set_up() {
    project app 'passEnv: [LISTED]'
    up --trust
}

terminal() { tmux -S "$TERMINAL" "$@"; }
screen() { terminal capture-pane -p; }
type_in() { terminal send-keys "$@"; }
shows() { eventually prints "$1" screen; }

open_terminal() {
    TERMINAL=$WORK/tmux.$BASHPID
    TERM=xterm LANG=C.UTF-8 terminal -f /dev/null new-session -d -x 100 -y 30 "PS1='host> ' bash --norc"
    defer terminal kill-server
    type_in 'yard box' Enter
    shows "$1"
}

test_streams_arguments_and_status_pass_untouched() {
    attach app
    is "$(yard box -- printf '<%s>' 'a b' '' '$HOME' $'\xff\n')" $'<a b><><$HOME><\xff\n>'
    head -c 3M /dev/urandom >"$WORK/random"
    is "$(yard box cat <"$WORK/random" | cksum)" "$(cksum <"$WORK/random")"
    is "$(box 'echo out; echo err >/dev/stderr' 2>&1 >/dev/null)" err
    exits 42 box 'exit 42'
    exits 137 box 'kill -9 $$'
    exits 127 yard box no-such-program
    is "$(yard box yes | head -n 1 || true)" y
}

test_signals_reach_the_command() {
    attach app
    background yard box -- sh -c 'trap "exit 7" TERM; echo ready; sleep 600 & wait' >"$WORK/ready"
    eventually grep ready "$WORK/ready"
    kill $!
    ends_with 7 $!
}

test_the_user_has_no_sudo_and_root_is_told_once() {
    attach app
    is "$(box 'id -u; command -v sudo || echo none' | xargs)" '1000 none'
    rm -f "$YARD_HOME/projects/$(status .project.id)/told-of-root"
    exits 0 root_box 'id -u'
    has "$OUTPUT" 'packages:'
    exits 0 root_box 'id -u'
    is "$OUTPUT" 0
}

test_only_chosen_variables_go_in() {
    attach app
    export LISTED=1 NAMED=2 SECRET=3 TZ=Asia/Tokyo LANG=de_DE.UTF-8
    is "$(yard box -e NAMED -e GIVEN=4=4 -- sh -c 'echo "$LISTED $NAMED ${SECRET:-no} $GIVEN $(date +%Z) $LANG"')" '1 2 no 4=4 JST C.UTF-8'
}

test_a_terminal_that_the_guest_does_not_know_works() {
    attach app
    printf 'xterm-rare|rare,\n\tcolors#77,\n' >"$WORK/rare.ti"
    tic -o "$HOME/.terminfo" "$WORK/rare.ti"
    is "$(TERM=xterm-rare box 'tput colors')" 77
    is "$(TERM=unheard-of box 'tput colors')" 256
}

make_tree() {
    install -D /dev/stdin "$WORK/tree/sub/file" <<<deep
    ln -s sub/file "$WORK/tree/link"
}

test_cp_goes_both_ways() {
    attach app
    once make_tree
    yard cp "$WORK/tree" box:
    yard cp "$WORK/tree/sub/file" 'box:/tmp/a & b'
    is "$(box 'cat ~/tree/link "/tmp/a & b"' | xargs)" 'deep deep'
    yard cp box:tree "$WORK/back"
    diff -r --no-dereference "$WORK/tree" "$WORK/back"
    [ -x "$WORK/back/sub/file" ]
    exits 1 yard cp box:missing "$WORK/none"
    has "$OUTPUT" missing
}

# The VM's half of the copy does its work, and then waits for the file `go`.
test_a_slow_cp_shows_its_bytes() {
    attach app
    head -c 3145728 /dev/zero >"$WORK/large"
    defer rm -f go
    defer root_box 'cp /tmp/copy /usr/lib/yard/copy'
    root_box 'cp /usr/lib/yard/copy /tmp/copy
        printf "#!/bin/sh\n/tmp/copy \"\$@\"\nuntil [ -e $1/go ]; do sleep 0.2; done\n" >/usr/lib/yard/copy' "$PWD"
    YARD_PROGRESS=1 background yard cp "$WORK/large" box:/tmp 2>"$WORK/inward"
    local inward=$!
    eventually grep -F 'Copying into the VM: 3.0MiB of 3.0MiB (100%)' "$WORK/inward"
    YARD_PROGRESS=1 background yard cp box:/tmp/large "$WORK/large-again" 2>"$WORK/outward"
    eventually grep -F 'Copying out of the VM: 3.0MiB of 3.0MiB (100%)' "$WORK/outward"
    touch go
    ends_with 0 $!
    ends_with 0 "$inward"
    cmp "$WORK/large" "$WORK/large-again"
}

test_cp_lets_nothing_land_outside() {
    attach app
    mkdir "$WORK/outside" "$WORK/inbox"
    root_box 'cp /usr/lib/yard/copy /tmp/copy; cd /tmp; mkdir -p t/d; ln -s "$1" t/link; touch t/d/x
        tar -cf link.tar --no-recursion t t/link; tar -rf link.tar --transform s,t/d,t/link, t/d/x; tar -cPf dots.tar --transform s,t/d,t/../../outside, t/d/x
        printf "#!/bin/sh\ncat \$2\n" >/usr/lib/yard/copy' "$WORK/outside"
    defer root_box 'cp /tmp/copy /usr/lib/yard/copy'
    exits 1 yard cp box:/tmp/link.tar "$WORK/inbox"
    has "$OUTPUT" link/x
    exits 1 yard cp box:/tmp/dots.tar "$WORK/inbox"
    has "$OUTPUT" 'leads outside'
    box 'ln -s "$1" planted' "$WORK/outside"
    exits 2 yard cp box:/etc/hostname planted
    has "$OUTPUT" 'symbolic link'
    exits 2 yard cp planted box:
    has "$OUTPUT" 'symbolic link'
    is "$(ls -A "$WORK/outside")" ''
}

test_ssh_and_rsync_go_through_the_printed_entry_and_wake_the_vm() {
    attach app
    once make_tree
    yard ssh-config >"$WORK/ssh_config"
    has "$(cat "$WORK/ssh_config")" 'ForwardAgent no'
    box 'echo kept >~/note; touch /tmp/gone'
    yard down
    is "$(ssh -F "$WORK/ssh_config" yard-app 'cat note; [ -e /tmp/gone ] || echo fresh' | xargs)" 'kept fresh'
    rsync -a -e "ssh -F $WORK/ssh_config" "$WORK/tree/" yard-app:synced
    scp -F "$WORK/ssh_config" yard-app:synced/sub/file "$WORK/copied"
    is "$(cat "$WORK/copied")" deep
}

# ssh-add may write to a connection that is closed already, and should live to say so.
list_keys() { box 'trap "" PIPE; SSH_AUTH_SOCK=/run/yard/ssh/agent.sock ssh-add -l'; }

test_the_ssh_agent_is_there_only_by_choice() {
    attach app
    export SSH_AUTH_SOCK=$WORK/agent
    background ssh-agent -D -a "$SSH_AUTH_SOCK"
    ssh-keygen -q -t ed25519 -N '' -C the-users-key -f "$WORK/key"
    eventually ssh-add "$WORK/key"
    up
    fails_with 'Error connecting to agent' list_keys
    configure_for_test 'ssh: {forwardAgent: true}'
    yard restart
    prints the-users-key list_keys
    prints the-users-key box 'ssh-add -l'
    docker run --rm localhost/busybox sh -c 'test -S "$SSH_AUTH_SOCK"'
    configure ''
    fails_with 'communication with agent failed' list_keys
}

test_a_real_terminal_has_an_editor_resize_job_control_and_paste() {
    attach app
    open_terminal 'yard@yard-app:'
    type_in 'nano note.txt' Enter
    shows 'GNU nano'
    type_in 'typed here' C-o Enter C-x
    eventually grep 'typed here' note.txt
    terminal resize-window -x 90 -y 25
    type_in 'until [ "$(stty size)" = "25 90" ]; do sleep 0.1; done; echo re""sized; sh -c "echo sle\"\"eping; exec sleep 600"' Enter
    shows sleeping
    type_in C-z
    shows Stopped
    type_in 'kill %1; sh -c "echo sec\"\"ond; exec sleep 600"' Enter
    shows second
    type_in C-c
    shows '^C'
    seq 30000 >"$WORK/paste"
    type_in 'stty -echo; echo pas""te; cat >/tmp/pasted; cp /tmp/pasted .; stty echo' Enter
    shows $'\npaste'
    terminal load-buffer "$WORK/paste"
    terminal paste-buffer
    type_in C-d
    eventually cmp pasted "$WORK/paste"
}

test_the_hosts_terminal_is_restored_when_the_vm_dies() {
    attach app
    open_terminal 'yard@yard-app:'
    type_in nano Enter
    shows 'GNU nano'
    kill -9 "$(part_pid hypervisor)"
    shows 'connection to the VM was lost'
    is "$(terminal display -p '#{alternate_on}')" 0
    type_in 'echo "status $? $(stty -a | grep -o " icanon")"' Enter
    shows 'status 125  icanon'
    eventually state_is running
}

test_a_container_box_is_one_long_lived_container() {
    attach app
    printf 'FROM localhost/busybox\nENV FLAVOUR=first\n' >Boxfile
    configure_for_test 'box: {containerfile: Boxfile}'
    docker network create services
    defer docker rm -f web
    docker run -d --init --name web --network services localhost/busybox nc -ll -p 80 -e echo served
    is "$(yard box -e GIVEN=yes -- sh -ec 'touch /marker made ~/homely; (sleep 0 &); test -S /var/run/docker.sock -o -S /run/docker.sock
        echo "$FLAVOUR $GIVEN $PWD"; nc web 80 </dev/null' 2>/dev/null | xargs)" "first yes $PWD served"
    is "$(stat -c %u made)" "$UID"
    exits 3 box 'test -e /marker; ps -o stat; exit 3'
    has "$OUTPUT" STAT
    lacks "$OUTPUT" $'\nZ'
    sed -i s/first/second/ Boxfile
    is "$(box '[ -e /marker ] || echo "$FLAVOUR"; ls ~/homely' 2>/dev/null | xargs)" 'second /home/yard/homely'
}

test_a_container_box_does_not_keep_the_vm_awake() {
    attach app
    configure_for_test $'box: {image: localhost/busybox}\nidle: 3s'
    is "$(box 'cat /proc/1/comm' 2>/dev/null)" yard-init
    eventually state_is sleeping
    is "$(box 'cat /proc/1/comm' 2>/dev/null)" yard-init
}

# A project with a layer, in a cache of its own.
attach_tools() {
    once build_tools
    export YARD_CACHE=$WORK/cache
    attach tools
}

# The seeds are removed while the layer is built, and before its template is.
build_tools() {
    mkdir "$WORK/cache"
    ln -s "$YARD_CACHE"/{images,kvm.json} "$WORK/cache"
    cp -a "$YARD_CACHE/seeds" "$WORK/cache"
    # A layer and its template take minutes, so this one holds two things that could spoil a template.
    # podman now and then leaves a mount on the data disk, and with this wrapper a warm-up always
    # does. It may also be slow to start just before the template is saved.
    project tools 'packages: [hello]
network: {mode: none}
provision:
- mode: image
  script: |
    date +%N >/built
    cat >/usr/local/bin/podman <<"END"
    #!/bin/sh -e
    /usr/bin/podman "$@"
    [ "$2" = run ] || exit 0
    /usr/bin/podman unshare mount -t tmpfs stray /var/lib/yard/engine/overlay-containers
    touch /tmp/mounted
    END
    chmod +x /usr/local/bin/podman
    cat >/etc/systemd/user/podman.service.d/slow.conf <<"END"
    [Service]
    ExecStartPre=sh -c "[ ! -e /run/yard/engine-gate ] || [ -e ~/.profile ] || sleep 25"
    END'
    YARD_CACHE=$WORK/cache background yard up 2>"$WORK/progress"
    PATIENCE=300 eventually grep 'Running provision script' "$WORK/progress"
    rm -r "$WORK/cache/seeds"
    wait $!
    ls "$WORK/cache" >"$WORK/cached-by-the-build"
}

test_a_guest_on_a_layer_makes_no_seed_for_other_projects() {
    attach_tools
    has "$(cat "$WORK/progress")" 'Booting a template'
    grep -x templates "$WORK/cached-by-the-build"
    file_lacks "$WORK/cached-by-the-build" seeds
}

test_neither_a_stray_mount_nor_a_slow_podman_spoils_a_template() {
    attach_tools
    lacks_message "$(cat "$WORK/progress")" 'booting cold'
    is "$(status .start)" warm
    box 'test -e /tmp/mounted; systemctl --user cat podman.service | grep "sleep 25"'
}

test_packages_come_from_the_mirror_whatever_the_mode() {
    attach_tools
    is "$(box hello)" 'Hello, world!'
    box 'cp /built ~/built'
    yard restart
    box 'cmp /built ~/built'
}

test_a_failed_layer_shows_its_output_and_keeps_the_old_one() {
    attach_tools
    defer configure "$(<yard.yaml)"
    echo 'provision: [{mode: image, script: "curl -s intranet.test; echo it broke; false"}]' >yard.yaml
    exits 1 yard restart --trust
    has "$OUTPUT" 'yard allow intranet.test'
    has "$OUTPUT" 'it broke'
    is "$(box hello)" 'Hello, world!'
}
