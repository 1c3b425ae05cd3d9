# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the test files made here
# The test runner and its helpers: what must fail does fail.
# Starts no VM.

# A checkout with the real runner, whose yard does nothing but know one message.
set_up() {
    mkdir -p checkout/{tests,build}
    ln -s "$ROOT/tests/support" checkout/tests
    printf '#!/bin/sh\n# a known message\n[ "$*" != "daemon stop" ] || [ ! -e "$WORK/at-exit" ] || . "$WORK/at-exit"\n' >checkout/build/yard
    cp checkout/build/yard checkout/build/yardd
    chmod +x checkout/build/yard
}

# run_file TEXT [VARIABLE=VALUE…]: prints what the runner says of a test file with that text.
# Its lines are indented here, so that they are not taken for this file's own tests.
run_file() {
    echo "${1//$'\n    '/$'\n'}" >"$WORK/checkout/tests/inner.sh"
    env ONLY= ORDER= ALONE= SANITIZER= LABEL= "SCRATCH=$WORK" "ROOT=$WORK/checkout" "PATH=$WORK/checkout/build:$PATH" "${@:2}" \
        "$ROOT/tests/support/run-file" "$WORK/checkout/tests/inner.sh"
}

verdicts() { run_file "$@" | awk '/^(ok|FAILED) / { print $1, $3 }' | xargs; }

# These two do without the assertions, which are what is in doubt.
verdict_is() {
    local said
    said=$(verdicts "test_it() { $2; }")
    [ "$said" = "$1 it" ] || fail "expected <$1> for <$2>, got <$said>"
}
passes() { verdict_is ok "$1"; }
is_caught() { verdict_is FAILED "$1"; }

test_each_assertion_tells_true_from_false() {
    passes 'is a a; differs a b; has abc b; lacks abc d; lacks_message abc "a known message"; echo a >f; file_lacks f b
        exits 3 sh -c "echo said; exit 3"; is "$OUTPUT" said; fails_with why sh -c "echo why >&2; exit 1"
        prints b echo abc; gives abc echo abc; eventually true; is_closed 9; is "$(echo "{\"a\": false}" | pick .a)" false'
    for body in 'is a b' 'differs a a' 'has abc d' 'lacks abc b' 'lacks_message "a known message" known' 'echo a >f; file_lacks f a' \
        'exits 3 false' 'fails_with why echo why' 'fails_with why false' 'prints d echo abc' 'gives b echo abc' \
        'PATIENCE=0 eventually false' 'listens 9' 'is_gone $$' 'background true; ends_with 1 $!'; do
        is_caught "$body; true"
    done
}

test_a_failure_counts_wherever_the_shell_would_drop_it() {
    for body in 'is "$(false)" ""' 'lacks "$(echo a; false)" b' 'local a=$(false)' 'for a in $(false); do :; done' \
        'eval "$(false)"' 'cat <<<"$(false)"' 'false | cat' 'a=$(false; true)' 'gives "" false' 'prints a sh -c "echo a; false"' \
        'two() { false; true; }; exits 0 two' 'two() { false; true; }; gives "" two' \
        'hidden() { is "$(false)" ""; }; PATIENCE=0 eventually hidden' 'exits 1 false; is "$(false)" ""'; do
        is_caught "$body; true"
    done
    passes 'is "$(false || true)" ""; if false; then :; fi; late() { false; }; background late; ends_with 1 $!'
}

test_a_check_that_could_never_fail_is_an_error() {
    for body in 'has abc ""' 'lacks "" a' 'differs "" a' 'is a' 'is a a b' 'file_lacks missing a' 'fails_with "" false' \
        'fails_with "not found" no_such_command' 'eventually no_such_command' 'is_gone ""' 'exits 1 is_gone null' \
        'lacks_message abc "an unknown message"' 'echo {} | pick .mistyped' 'true | pick .a'; do
        is_caught "$body; true"
    done
}

test_eventually_tries_until_it_holds() {
    passes 'third() { echo >>tries; is "$(wc -l <tries)" 3; }; eventually third'
}

test_a_test_leaves_nothing_behind_even_if_it_fails() {
    gives 'FAILED first ok second' verdicts 'note() { echo "$1" >>order; }
    sleeper() { sh -c "echo \$\$ >pid; exec sleep 600"; true; }
    test_first() { defer note later; background sleeper; defer note sooner; eventually test -s pid; cd /; false; }
    test_second() { is "$(xargs <order)" "sooner later"; is_gone "$(<pid)"; }'
    is_caught 'defer false'
}

TWO_TESTS='set_up() { echo set_up >>steps; }
    prepare() { echo prepare >>steps; }
    test_a() { once prepare; is "$(xargs <steps)" "set_up prepare"; touch left; }
    test_b() { once prepare; is "$(xargs <steps)" "set_up prepare"; rm left; }'

test_each_mode_shows_a_test_that_leans_on_another() {
    gives 'ok a ok b' verdicts "$TWO_TESTS"
    gives 'FAILED b ok a' verdicts "$TWO_TESTS" ORDER=reverse
    gives 'ok a FAILED b' verdicts "$TWO_TESTS" ALONE=1
    gives 'ok a' verdicts "$TWO_TESTS" ONLY=_a
}

test_a_broken_file_fails() {
    gives 'FAILED set_up' verdicts $'set_up() { false; }\ntest_a() { :; }'
    gives 'ok a FAILED tear_down' verdicts $'tear_down() { defer false; }\ntest_a() { :; }'
    gives 'FAILED a' verdicts $'after_each() { false; }\ntest_a() { :; }'
    fails_with 'syntax error' run_file $'test_a() { :; }\n}'
    for text in 'helper() { :; }' $'test_a() { false; }\ntest_a() { :; }' $'test_a() { :; }\n  test_b() { false; }'; do
        fails_with 'a name of its own' run_file "$text"
    done
}

# Builds a yardd that has the fault that its argument names.
build_faulty_yardd() {
    mkdir -p "checkout/build/$1"
    cc -g -pthread "-fsanitize=$2" -fno-sanitize-recover=all -o "checkout/build/$1/yardd" "$ROOT/tests/cli/faulty_program.c"
}

# The status is dropped, as that of the real yardd is, which runs detached.
FAULTY='run_yardd() { mkdir -p "$YARD_HOME"; yardd "$1" 2>>"$YARD_HOME/yardd.log" || true; }'

test_a_report_of_the_address_sanitizers_fails_its_test_and_one_at_exit_the_file() {
    build_faulty_yardd asan address,undefined
    local text="# Sanitizer: address
    $FAULTY
    test_overflow() { run_yardd overflow; }
    test_sound() { run_yardd none; echo 'yardd leak 2>>\$YARD_HOME/yardd.log || true' >at-exit; }"
    gives 'FAILED overflow ok sound FAILED tear_down' verdicts "$text"
    prints 'detected memory leaks' run_file "$text" ONLY=sound
    gives 'ok overflow ok sound' verdicts "$text" SANITIZER=none
}

test_a_report_of_the_thread_sanitizer_fails_its_test() {
    build_faulty_yardd tsan thread
    exits 0 run_file "$FAULTY
    test_race() { run_yardd race; }
    test_sound() { run_yardd none; }" SANITIZER=thread
    has "$OUTPUT" 'FAILED inner.sh race'
    has "$OUTPUT" 'data race'
    has "$OUTPUT" 'ok inner.sh sound'
}
