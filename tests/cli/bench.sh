# shellcheck shell=bash
# The benchmark's arithmetic, on made-up samples.
# Starts no VM.

test_the_report_gives_medians_p90_and_ratios() {
    jq -cn '{side: "yard", measure: "new", value: (4, 1, 2)}, {side: "lima", measure: "new", value: 100}' |
        jq -s --arg peer lima --arg accel tcg -f "$ROOT/bench/report.jq" >report.json
    is "$(jq -c '.measures | map([.yard.median, .yard.p90, .against.median, .ratio, .target])' report.json)" '[[2,4,100,50,30]]'
}
