# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the inner shell
# What `tests/run --shell` opens.
# Starts no VM.

test_the_shell_has_the_test_hosts_no_route_out_and_a_home_of_its_own() {
    local said
    said=$("$ROOT/tests/support/shell" <<<'echo "home: $YARD_HOME"; echo "routes: <$(ip route show default)>"
        curl -fsS site.test; curl -fsS https://registry.test/v2/_catalog; yard ls; yard daemon status --json | jq -r "\"daemon: \(.pid)\""')
    has "$said" "home: $SCRATCH/w."
    lacks "$said" "home: $YARD_HOME"
    has "$said" $'routes: <>\nhello from the world\n{"repositories"'
    has "$said" 'daemon: '
    is_gone "${said##*daemon: }"
}
