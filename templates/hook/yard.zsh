# yard puts $_yard_program before this.
_yard_state=

_yard_follow() {
    eval "$("$_yard_program" hook zsh --since "$_yard_state")"
}

# The prompt is for a folder that becomes a project while the shell is in it.
typeset -ga chpwd_functions precmd_functions
chpwd_functions=(_yard_follow ${chpwd_functions:#_yard_follow})
precmd_functions=(_yard_follow ${precmd_functions:#_yard_follow})
_yard_follow
