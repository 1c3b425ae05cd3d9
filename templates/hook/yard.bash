# shellcheck shell=bash disable=SC2154 # yard puts $_yard_program before this
_yard_state=

# It keeps the last command's status, which the prompt may show.
_yard_follow() {
    local status=$?
    eval "$("$_yard_program" hook bash --since "$_yard_state")"
    return "$status"
}

# Bash has no event for a change of folder, and the prompt comes too late for `cd app && docker ps`.
# So each command that changes it is wrapped, around the user's own function if there is one.
_yard_wrap() {
    if ! declare -F "_yard_inner_$1" >/dev/null; then
        if declare -F "$1" >/dev/null; then
            eval "_yard_inner_$(declare -f "$1")"
        else
            eval "_yard_inner_$1() { builtin $1 \"\$@\"; }"
        fi
    fi
    eval "function $1 { _yard_inner_$1 \"\$@\" || return; _yard_follow; }"
}
_yard_wrap cd
_yard_wrap pushd
_yard_wrap popd

# A folder can also become a project while the shell is in it.
if [[ ${PROMPT_COMMAND[*]:-} != *_yard_follow* ]]; then
    PROMPT_COMMAND[0]="_yard_follow${PROMPT_COMMAND[0]:+$'\n'${PROMPT_COMMAND[0]}}"
fi
_yard_follow
