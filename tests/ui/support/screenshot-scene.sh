# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the guest's shell
# What the README's picture shows: a real VM under a small load. ./screenshot runs this.

# shellcheck source=tests/ui/support/serving.sh
. "$ROOT/tests/ui/support/serving.sh"

test_screenshot() {
    git init -q /srv/shop
    cd /srv/shop || return
    mkdir site
    echo Shop | tee site/{index,cart,checkout}.html
    echo '{share: {hide: [.env], git: guarded}, network: {mode: allowlist, allow: [site.test]}}' >yard.yaml
    cat >compose.yaml <<'END'
services:
  web:
    image: localhost/busybox
    command: httpd -f -vv -h /site
    ports: ["8080:80"]
    volumes: ["./site:/site:ro"]
  worker:
    image: localhost/busybox
    command: sh -c 'while sleep 3; do wget -qO /dev/null http://site.test/; done'
END
    up --trust
    defer yard rm --force
    docker compose up --detach
    background visit
    serve_page --no-open
    node "$ROOT/tests/ui/support/screenshot.js" screenshot
}

visit() {
    local pages=(index cart checkout)
    while sleep $((RANDOM % 3 + 1)); do curl -s "localhost:8080/${pages[RANDOM % 3]}.html" || true; done
}
