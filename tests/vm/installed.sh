# shellcheck shell=bash
# yard as it is installed, with no checkout in reach, and a guest image that changes under it.
export PATH=$WORK/root/usr/bin:${PATH//"$ROOT/build:"/}

# The objects are up to date, and the checkout is not this user's to write.
make_here() { make --silent -C "$ROOT" -o all "$@"; }

set_up() {
    mkdir out
    find "$PROGRAMS/" -maxdepth 1 -name '*yard*' -type f -executable -exec cp -t out {} +
    make_here deb OUT="$WORK/out"
    dpkg-deb --extract out/yard_*.deb root
}

test_install_and_uninstall_honour_prefix_and_destdir() {
    umask 077
    make_here install prefix=/opt/y DESTDIR="$WORK/a stage"
    cd "a stage/opt/y"
    has "$(cat lib/systemd/user/yardd.service)" 'ExecStart="/opt/y/libexec/yard/yard-keeper" serve "/opt/y/bin/yardd"'
    ls bin/git-remote-yard libexec/yard/yard-ui share/yard/ui/index.html share/man/man{1/yard.1,5/yard.yaml.5,8/yardd.8} share/{zsh/site-functions/_yard,fish/*/yard.fish,bash-completion/*/yard}
    is "$(find . ! -perm -o=r)" ''
    make_here uninstall prefix=/opt/y DESTDIR="$WORK/a stage"
    is "$(find . ! -type d)" ''
}

test_the_installed_completions_load() {
    cd root/usr/share
    has "$(bash -c '. bash-completion/completions/yard; complete -p yard')" _yard
    has "$(fish --no-config -c 'source fish/vendor_completions.d/yard.fish; complete -C "yard snapshot re"')" restore
    # shellcheck disable=SC2016
    has "$(zsh -fc 'compdef() {}; compadd() { print -- ${(P)2} }; fpath=(zsh/vendor-completions); autoload _yard
        words=(yard snapshot re) CURRENT=3 PREFIX=re; _yard')" restore
}

test_the_packages_dependencies_are_met_here() {
    has "$(dpkg-deb --field out/yard_*.deb Depends)" libvirt0
    dpkg-checkbuilddeps -d "$(dpkg-deb --field out/yard_*.deb Depends)" out/deb/debian/control
}

test_the_package_runs_the_main_job() {
    project app
    cp -r "$WORK"/root/usr/share/doc/yard/examples/hello/* .
    up
    has "$(readlink "/proc/$(daemon_pid)/exe")" "$WORK/root/usr/bin"
    box 'docker compose up --wait web'
    has "$(fetch localhost:8080)" 'Hello from a container'
}

test_another_image_keeps_the_data_and_an_old_one_is_reported() {
    running app
    box 'echo kept >~/note; podman create --name kept localhost/busybox true'
    lacks_message "$(yard status)" 'days old'
    yard image export "$WORK/image.tar.zst"
    export YARD_CACHE=$WORK/cache
    yard image import "$WORK/image.tar.zst"
    local record=("$YARD_CACHE"/images/*/image.json)
    cp -p "${record[0]}" "$WORK/record"
    sed -i -E 's/"built": ?[0-9]{10}/"built": 1700000000/' "${record[0]}"
    touch -r "$WORK/record" "${record[0]}"
    yard restart --cold
    has "$(yard status)" 'days old'
    has "$(yard image ls)" 'default, in use'
    gives kept box 'cat ~/note; podman container exists kept'
}
