# shellcheck shell=bash
# shellcheck disable=SC2016
# Real watchers in a container. tests/clients/watchers runs this.

set_up() {
    project app ''
    cp -a "$ROOT"/build/tools/watchers/{debian/usr,node_modules} .
    up
}

# start NAME COMMAND…: in a new folder of that name, with Debian's programs from the share.
start() {
    attach app
    defer docker rm -f watcher
    docker run -d --name watcher --init -p 5173:5173 -e PATH=/usr/bin:/bin -v "$PWD/usr:/usr" -v "$PWD/usr/lib:/lib" \
        -v "$PWD/usr/lib64:/lib64" -v "$PWD:/app" -w "/app/$1" localhost/busybox "${@:2}"
    cd "$1" || return
}

says() { PATIENCE=120 eventually prints "$1" docker logs watcher; }

# As editors do.
save() {
    echo "$2" >"$1.draft"
    mv "$1.draft" "$1"
}

test_watchfiles() {
    mkdir app/python
    start python python3 -uc 'import watchfiles
for changes in watchfiles.watch("/app/python", force_polling=False, yield_on_timeout=True, rust_timeout=1000):
    print("ready", *(f"{change.name} {path}" for change, path in changes), sep="\n")'
    says ready
    mkdir package
    says 'added /app/python/package'
    echo one >package/module.py
    says 'added /app/python/package/module.py'
    echo two >>package/module.py
    says 'modified /app/python/package/module.py'
    rm package/module.py
    says 'deleted /app/python/package/module.py'
}

test_nodemon() {
    mkdir app/node
    echo 'console.log("first")' >app/node/main.js
    start node node ../node_modules/nodemon/bin/nodemon.js main.js
    says 'waiting for changes'
    mkdir lib
    echo 'console.log("second")' >lib/part.js
    save main.js 'require("./lib/part.js")'
    says second
    save lib/part.js 'console.log("third")'
    says third
    rm lib/part.js
    says 'Cannot find module'
}

# vite keeps each module that it has served, until its watcher says that the file has changed.
serves() { PATIENCE=300 eventually prints "$2" fetch "localhost:5173/$1"; }

test_vite() {
    mkdir app/site
    echo 'console.log("first")' >app/site/main.js
    start site node ../node_modules/vite/bin/vite.js --host
    serves main.js first
    echo 'console.log("second")' >main.js
    serves main.js second
    mkdir parts
    echo 'console.log("third")' >parts/new.js
    serves parts/new.js third
    save parts/new.js 'console.log("fourth")'
    serves parts/new.js fourth
    save parts/new.js 'console.log("fifth")'
    serves parts/new.js fifth
}
