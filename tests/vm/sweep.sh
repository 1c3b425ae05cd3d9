# shellcheck shell=bash
# Compose keys, Dockerfile instructions and docker verbs give what they give on Docker Engine.
# These are the quick groups of tests/sweep. docs/testing.md says how to run the slow ones.

set_up() {
    project app
    up
}

sweep() {
    attach app
    "$ROOT/tests/sweep/run" "$@" | grep -v '^ok '
}

test_the_keys_of_a_service() { sweep service; }
test_volumes_secrets_and_configs() { sweep storage; }
test_networks_and_ports() { sweep network; }
test_health_order_and_links() { sweep lifecycle; }
test_the_verbs_for_containers() { sweep containers; }
test_the_verbs_for_images() { sweep images; }

test_no_key_is_left_out_and_the_manual_lists_each_difference() {
    local check=$ROOT/tests/sweep/check manual=$ROOT/docs/docker-differences.md
    "$check"
    grep -v domainname "$manual" >shorter.md
    fails_with 'The manual has no entry <domainname>' "$check" shorter.md
    sed '/domainname/{p; s/domainname/invented/}' "$manual" >longer.md
    fails_with 'No row shows the entry <invented>' "$check" longer.md
}
