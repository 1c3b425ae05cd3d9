# shellcheck shell=bash disable=SC2154
# Each row of $_yard_verbs is VERB:WORDS:SUMMARY.
_yard() {
    local at=1 row words=
    while [[ ${COMP_WORDS[at]} == -[Cw] ]]; do at=$((at + 2)); done
    for row in "${_yard_verbs[@]}"; do
        if [ "$COMP_CWORD" = "$at" ]; then
            words+=" ${row%%:*}"
        elif [ "${row%%:*}" = "${COMP_WORDS[at]}" ]; then
            row=${row#*:}
            words=${row%%:*}
        fi
    done
    # Past the first operand, all but options are left to the shell, which offers files.
    [[ $COMP_CWORD -le $((at + 1)) || $2 == -* ]] || words=
    [[ $words != --* || $2 == -* ]] || words=
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
complete -o default -F _yard yard
