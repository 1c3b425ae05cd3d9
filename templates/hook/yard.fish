# yard puts $_yard_program before this.
set -g _yard_state ''

# The prompt is for a folder that becomes a project while the shell is in it.
function _yard_follow --on-variable PWD --on-event fish_prompt
    $_yard_program hook fish --since "$_yard_state" | source
end
_yard_follow
