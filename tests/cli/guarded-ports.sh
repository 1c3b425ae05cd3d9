# shellcheck shell=bash
# Starts no VM
# The file of guarded ports, in a real yardd. tests/unit/guarded_ports.c has what a guard does.

test_yardd_does_not_start_while_it_cannot_tell_which_ports_are_guarded() {
    local file=$YARD_HOME/run/guarded-ports.json
    yard ls
    yard daemon stop
    echo '{' >"$file"
    fails_with "remove $file" yard ls
    gives '{' cat "$file"
    rm "$file"
    yard ls
}
