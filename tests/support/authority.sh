# shellcheck shell=bash
# For tests of the guest's trust in the project's authority.

# Who vouches for the test hosts themselves.
WORLD_ISSUER='yard test authority'

# opening [HOST…]: prints a config with which yard opens TLS to those hosts.
opening() {
    local host rules=
    for host; do rules+="${rules:+, }{host: \"$host\", methods: [GET], paths: [\"/**\"]}"; done
    echo "network: {http: [$rules], mode: allowlist, allow: [site.test, other.test, registry.test, \"*.wild.test\"]}"
}

# is_opened LINE: curl's line about the issuer names another than that of the test hosts.
is_opened() {
    has "$1" issuer:
    lacks "$1" curl:
    lacks "$1" "$WORLD_ISSUER"
}
