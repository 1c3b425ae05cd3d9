# Each row of $_yard_verbs is VERB:WORDS:SUMMARY.
_yard() {
    local at=2 row
    local -a described offered
    while [[ $words[at] == -[Cw] ]]; do (( at += 2 )); done
    for row in $_yard_verbs; do
        described+=("${row%%:*}:${row#*:*:}")
        [[ ${row%%:*} == $words[at] ]] && offered=(${=${${row#*:}%%:*}})
    done
    if (( CURRENT < at )); then
        _directories
    elif (( CURRENT == at )); then
        _describe verb described
    elif [[ $PREFIX == -* ]] || { (( CURRENT == at + 1 )) && [[ $offered[1] != -* ]] }; then
        compadd -a offered
    else
        _files
    fi
}
if [[ $funcstack[1] == _yard ]]; then _yard; else compdef _yard yard; fi
