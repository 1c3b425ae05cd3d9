# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the guest's shell
# Secrets, HTTP rules and approvals on a real VM. tests/broker has the broker's rules in depth.

# shellcheck source=tests/support/api.sh
. "$ROOT/tests/support/api.sh"
# shellcheck source=tests/support/network.sh
. "$ROOT/tests/support/network.sh"
# shellcheck source=tests/support/registry.sh
. "$ROOT/tests/support/registry.sh"

config() {
    echo "{secrets: [KEY, LOGIN], passEnv: [KEY], network: {mode: allowlist, unlisted: ask, askTimeout: ${1:-2m},
        allow: ['*.wild.test:5443,6443', site.test], http: [{host: site.test, paths: [/index.html]}]}}"
}

set_up() {
    api_start
    registry_start
    new_key sk-proj- >"$WORK/KEY"
    yard secret set KEY --host api.wild.test:6443 --command "cat $WORK/KEY"
    define LOGIN --host {token,auth}.wild.test:5443
    cp "$WORK/LOGIN" "$REGISTRIES/logins/alice"
    project app "$(config)"
    up --trust
}

tear_down() {
    api_stop
    registry_stop
    stop_yard
}

USE_KEY='curl -sS -H "Authorization: Bearer $KEY" https://api.wild.test:6443/echo'

# key_works COMMAND…: the command, given a script, runs it in a VM.
key_works() {
    : >"$SERVER/seen"
    gives "you sent Bearer $(placeholder_of KEY)." "$@" "$USE_KEY"
    gives "Bearer $(value_of KEY)" seen .headers.authorization
}

# It has ssh's way in, which unlike `yard box` reads no secret on the way.
over_ssh() { ssh -F "$WORK/ssh_config" yard-app "$1"; }

test_the_box_has_the_placeholder_whatever_the_host_passes() {
    attach app
    KEY=$(value_of KEY) key_works box
    KEY=$(value_of KEY) gives "$(placeholder_of KEY)" yard box -e KEY printenv KEY
    KEY=$(value_of KEY) gives "KEY=$(placeholder_of KEY)" eval 'docker run --rm -e KEY localhost/busybox env | grep ^KEY='
    prints 'secrets      KEY, LOGIN' yard status
}

test_git_pushes_and_podman_logs_in_and_pulls() {
    attach app
    new_git_repository app.git "me:$(value_of KEY)"
    box 'git init -q /tmp/work && cd /tmp/work && git -c user.name=me -c user.email=me@site.test commit -q --allow-empty -m First
        git push -q "https://me:$KEY@api.wild.test:6443/git/app.git" HEAD:refs/heads/pushed'
    gives First git -C "$SERVER/git/app.git" log --format=%s pushed
    mkdir "$WORK/layer"
    put_image token.wild.test/private/app latest "$WORK/layer"
    box 'echo "$LOGIN" | podman login -u alice --password-stdin token.wild.test:5443 && podman pull -q token.wild.test:5443/private/app'
}

test_a_rule_narrows_a_host() {
    attach app
    reaches site.test/index.html
    prints 'network.http refuses GET /v2/' box 'curl -sS https://site.test/v2/'
    eventually refusals_exceed 0 site.test network.http
}

test_the_key_works_after_yardd_and_the_vm_have_started_again() {
    attach app
    yard ssh-config >"$WORK/ssh_config"
    yard daemon stop
    eventually key_works over_ssh
    yard down
    yard daemon stop
    key_works box
}

test_a_source_that_fails_later_stops_the_requests_and_says_so() {
    attach app
    yard ssh-config >"$WORK/ssh_config"
    mv "$WORK/KEY" "$WORK/away"
    yard daemon stop
    : >"$SERVER/seen"
    prints 'the value of the secret KEY could not be read' over_ssh "$USE_KEY"
    gives 0 seen_count
    prints 'cannot read the secret KEY' yard status
    new_key sk-proj- >"$WORK/KEY"
    key_works box
}

# finds NAME PATH…: the files that have the value in $WORK/NAME.
finds() { grep -rlF -D skip -f "$WORK/$1" "${@:2}"; }

test_a_run_has_the_key_and_no_disk_memory_log_or_record_does() {
    attach app
    key_works yard run -- sh -c
    box "$USE_KEY | tee ~/answer /dev/shm/answer"
    yard snapshot save used
    placeholder_of KEY >"$WORK/placeholder"
    local memory
    memory=$(find "/proc/$(part_pid hypervisor)/fd" -lname '/memfd:yard-ram*' -print -quit)
    exits 1 finds KEY "$memory" "$YARD_HOME"
    finds placeholder "$memory"
    prints .qcow2 finds placeholder "$YARD_HOME/projects"
    prints /output finds placeholder "$YARD_HOME/runs"
    prints 'secret-use  secret=KEY host=api.wild.test port=6443 count=1' yard audit
    yard audit verify
}

waiting() { yard approvals --json | pick ".approvals[] | select(.host == \"$1\") | .id"; }
none_waits() { gives '[]' eval 'yard approvals --json | pick .approvals'; }
# The resolver's log also has those of earlier files.
look_ups_of() { grep -cF "] $1 from" "$WORLD/queries" || true; }

# asks HOST: fetches in the background, until that waits. Sets $ASKER.
asks() {
    background get "$1" >"$WORK/fetched" 2>&1
    ASKER=$!
    eventually waiting "$1"
}

test_a_connection_waits_until_it_is_approved_once_or_rejected() {
    attach app
    background yard approvals --follow >"$WORK/followed"
    local looked_up
    looked_up=$(look_ups_of other.test)
    asks other.test
    gives "$looked_up" look_ups_of other.test
    prints 'other.test:80' yard approvals
    prints 'waits for `yard approve' yard status
    eventually grep 'app asks for other.test:80' "$WORK/followed"
    prints 'Approved other.test:80 for app, once' yard approve "$(waiting other.test)"
    ends_with 0 $ASKER
    gives 'hello from the world' cat "$WORK/fetched"
    differs "$(look_ups_of other.test)" "$looked_up"

    asks other.test
    local id
    id=$(waiting other.test)
    yard reject "$id"
    ends_with 7 $ASKER
    prints 'rejected with yard reject' cat "$WORK/fetched"
    fails_with 'no connection waits' yard approve "$id"
    eventually grep 'other.test:80: rejected' "$WORK/followed"
    gives 'approve reject' xargs < <(yard audit --json | pick '.[] | select(.host == "other.test") | .event')
}

test_an_answer_can_hold_for_a_time_and_unlocks_no_private_address() {
    attach app
    defer forget_grants 203.0.113.11:80 intranet.test:80 six.test:80
    asks 203.0.113.11
    yard approve "$(waiting 203.0.113.11)" --for 1h
    ends_with 0 $ASKER
    reaches 203.0.113.11
    asks six.test
    yard reject "$(waiting six.test)" --for 1h
    fails_with 'denied' get six.test
    asks intranet.test
    yard approve "$(waiting intranet.test)" --for 1h
    ends_with 7 $ASKER
    fails_with 'a private address' get intranet.test
    none_waits
}

test_a_connection_ends_with_the_time_that_it_was_approved_for() {
    attach app
    background yard box -- bash -c 'exec 3<>/dev/tcp/any.wild.test/7000 && echo ping >&3 && cat <&3' >"$WORK/echoed" 2>&1
    local talker=$!
    eventually waiting any.wild.test
    yard approve "$(waiting any.wild.test)" --for 3s
    eventually is_gone $talker
    prints ping cat "$WORK/echoed"
}

test_a_flood_is_bounded_and_no_answer_is_a_refusal() {
    attach app
    configure_for_test "$(config 5s)"
    background yard approvals --follow --json >"$WORK/followed" 2>"$WORK/following"
    eventually grep Waiting "$WORK/following"
    fails_with 'curl: (7)' box 'curl -sS --parallel --parallel-immediate "http://flood[1-40].test"'
    eventually none_waits
    gives 16 jq -s '[foreach .[] as $event (0; . + if $event.state == "waiting" then 1 else -1 end)] | max' "$WORK/followed"
    prints 'nobody approved it in time' yard net
    has "$OUTPUT" 'too many wait for approval'
}
