#compdef yard
eval "$(yard completion zsh)"
_yard "$@"
