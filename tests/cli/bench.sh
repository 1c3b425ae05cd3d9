# shellcheck shell=bash
# Starts no VM
# The benchmark's arithmetic on made-up samples, and which processes it counts.

report() {
    jq -cn '{measure: "new"} + ({side: "yard", round: 0, value: (4, 2)}, {side: "yard", round: 1, value: 6},
        {side: "baseline", round: (0, 1), value: 2}, {side: "lima", round: 0, value: 100})' |
        jq -s --arg accel tcg --arg baseline abc --arg mebibytes 1 --arg files 1 -f "$ROOT/bench/report.jq"
}

test_the_report_gives_medians_spreads_and_ratios() {
    is "$(report | jq -c '.measures[].sides.yard')" '{"median":4,"min":2,"max":6,"samples":3}'
    is "$(report | jq -c '.measures[].ratios.baseline')" '{"median":2,"min":1.5,"max":3}'
    is "$(report | jq '.measures[].ratios.lima.median')" 0.04
}

test_the_table_marks_what_got_worse() {
    is "$(report | jq -r -f "$ROOT/bench/table.jq" | tail -n 1 | tr -s ' ')" \
        "New project, to podman's first answer s 3 4 (2-6) 2 (2-2) 2 (1.5-3) 100 (100-100) 0.04 (0.03-0.03) over 10% worse"
}

test_a_helper_is_counted_once_with_the_process_that_started_it() {
    local parent helper
    # shellcheck source=bench/usage.sh
    . "$ROOT/bench/usage.sh"
    # shellcheck disable=SC2016
    background sh -c 'trap "kill \$!" TERM; sleep 600 & echo $! >"$1"; wait' sh "$WORK/helper"
    parent=$!
    eventually test -s "$WORK/helper"
    helper=$(cat "$WORK/helper")
    is "$(with_descendants "$parent" | sort)" "$(printf '%s\n' "$parent" "$helper" | sort)"
    is "$(with_descendants "$parent" "$helper" | wc -l)" 2
}
