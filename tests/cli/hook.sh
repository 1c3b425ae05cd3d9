# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the inner shells
# Starts no VM
# The variables in real shells: `yard hook`, and `yard env` with the user's own values.

SHELLS=(bash zsh fish)
export ODD=$'it\'s "odd" $(touch planted) \\ *\né'

set_up() {
    mkdir -p "$WORK/outside" "$WORK/trees/branch"
    project one 'worktrees: ../trees'
    mkdir -p sub/deep
    yard trust
    project two
    yard init
    project "$ODD"
    yard init
}

socket_of() { yard -C "$WORK/$1" env --json 2>/dev/null | pick .DOCKER_HOST; }
records_of() { echo "$YARD_HOME/projects/$(yard -C "$WORK/$1" status --json | pick .project.id)"; }

# plain SHELL SCRIPT: runs it in the folder `outside`, where `show NAME` prints an exported variable.
plain() {
    local show='show() { printenv "$1" || echo unset; }'
    cd "$WORK/outside" || return
    case $1 in
    bash) bash --norc -uc "$show; $2" ;;
    zsh) zsh -fuc "$show; $2" ;;
    fish) fish --no-config -c "function show; printenv \$argv; or echo unset; end; $2" ;;
    esac
}

hooked() {
    local hook="eval \"\$(yard hook $1)\""
    [ "$1" != fish ] || hook='yard hook fish | source'
    plain "$1" "$hook; $hook; $2"
}

# apply SHELL [OPTION…]: that shell's way to take what `yard env` prints.
apply() {
    if [ "$1" = fish ]; then
        echo "yard ${*:2} --format fish | source"
    else
        echo "eval \"\$(yard ${*:2})\""
    fi
}

lines() { printf '%s\n' "$@"; }

test_the_variables_follow_cd() {
    local shell one two
    one=$(socket_of one) two=$(socket_of two)
    differs "$one" "$two"
    for shell in "${SHELLS[@]}"; do
        gives "$(lines unset "$one" "$one" "$two" "$one" unset)" hooked "$shell" \
            "show DOCKER_HOST$(printf '; cd %s && show DOCKER_HOST' ../one sub/deep ../../../two ../trees/branch ../..)"
    done
}

test_the_hook_sets_what_env_sets_and_leaves_nothing_behind() {
    local shell all='env | grep -E "DOCKER|CONTAINER_HOST|^COMPOSE|^REGISTRY|^TESTCONT|_YARD_OWN|^PWD=" | sort'
    for shell in "${SHELLS[@]}"; do
        gives "$(plain "$shell" "cd ../one; $(apply "$shell" env); $all")" hooked "$shell" "cd ../two; cd ../one; $all"
        gives "PWD=$WORK/outside" hooked "$shell" "cd ../one; cd ../outside; $all"
    done
}

test_the_users_own_values_come_back() {
    local shell show='show DOCKER_HOST; show DOCKER_CONTEXT; show DOCKER_CONFIG; show DOCKER_BUILDKIT' inside own
    inside=$(lines "$(socket_of two)" unset "$(records_of two)/logins" 0)
    export DOCKER_HOST=unix://$WORK/own.sock DOCKER_CONTEXT=$ODD DOCKER_CONFIG=$WORK/own DOCKER_BUILDKIT=0
    own=$(lines "$DOCKER_HOST" "$ODD" "$WORK/own" 0)
    for shell in "${SHELLS[@]}"; do
        gives "$inside"$'\n'"$own" hooked "$shell" "cd ../one; cd ../two; $show; cd ..; $show"
        gives "$inside"$'\n'"$own" plain "$shell" \
            "cd ../two; $(apply "$shell" env); $(apply "$shell" env); $show; $(apply "$shell" env --unset) && $show"
    done
    # A shell that is started inside a project knows them too.
    gives "$own" hooked bash 'cd ../one; export -f show; bash -c "eval \"\$(yard hook bash)\"; cd ..; '"$show"'"'
}

test_what_env_set_earlier_is_not_taken_for_the_users_own() {
    local shell
    attach one
    for shell in "${SHELLS[@]}"; do
        gives "$(lines unset unset unset)" hooked "$shell" 'show DOCKER_HOST; show DOCKER_CONFIG; show COMPOSE_BAKE'
    done
}

test_a_value_set_by_hand_holds_until_the_next_cd() {
    gives "$(lines mine "$(socket_of one)" mine)" hooked bash \
        'cd ../one; export DOCKER_HOST=mine; eval "$PROMPT_COMMAND"; show DOCKER_HOST; cd sub; show DOCKER_HOST; cd /; show DOCKER_HOST'
}

test_odd_paths_stay_text() {
    local shell
    ln -sfn "$ODD" "$WORK/link"
    for shell in "${SHELLS[@]}"; do
        gives "$(socket_of "$ODD")" hooked "$shell" 'cd "../$ODD"; show DOCKER_HOST'
        gives "$(socket_of "$ODD")" hooked "$shell" 'cd ../link; show DOCKER_HOST'
    done
    gives '' find "$WORK" -name planted
}

test_a_new_project_is_noticed_at_the_prompt() {
    local shell said
    local -A prompt=([bash]='eval "$PROMPT_COMMAND"' [zsh]='for each in $precmd_functions; do $each; done' [fish]='emit fish_prompt')
    for shell in "${SHELLS[@]}"; do
        project "new-$shell"
        said=$(hooked "$shell" "cd ../new-$shell; show DOCKER_HOST; yard init >&2; ${prompt[$shell]}; show DOCKER_HOST")
        is "$said" "$(lines unset "$(socket_of "new-$shell")")"
    done
}

test_bash_keeps_the_users_cd_prompt_and_status() {
    gives "$(lines 'own cd' "$(socket_of one)" 'own cd' 1 'prompt 7' "$(socket_of two)" "$(socket_of one)")" plain bash '
        cd() { echo "own cd"; builtin cd "$@"; }
        PROMPT_COMMAND="echo prompt \$?"
        eval "$(yard hook bash)"; eval "$(yard hook bash)"
        cd ../one; show DOCKER_HOST
        cd missing 2>/dev/null; echo $?
        (exit 7); eval "$PROMPT_COMMAND"
        pushd ../two >/dev/null; show DOCKER_HOST; popd >/dev/null; show DOCKER_HOST'
}

test_fish_keeps_a_universal_variable() {
    export XDG_CONFIG_HOME=$WORK/fish-config
    fish -c 'set -Ux DOCKER_CONTEXT desktop'
    gives "$(lines '<>' desktop)" fish -c 'yard hook fish | source
        cd one; cd sub; echo "<$DOCKER_CONTEXT>"; cd ../..; printenv DOCKER_CONTEXT'
    gives desktop fish -c 'printenv DOCKER_CONTEXT'
}

test_the_hook_starts_and_trusts_nothing() {
    local one projects
    one=$(socket_of one)
    project stranger 'registryLogins: host'
    project one
    defer cp "$WORK/trusted.yaml" yard.yaml
    cp yard.yaml "$WORK/trusted.yaml"
    printf 'registryLogins: host\nworktrees: ../outside\n' >yard.yaml
    projects=$(ls "$YARD_HOME/projects")
    local logins
    logins=$(records_of one)/logins
    yard daemon stop
    gives "$(lines unset unset "$one" "$logins")" hooked bash \
        'show DOCKER_HOST; cd ../stranger; show DOCKER_HOST; cd ../one; show DOCKER_HOST; show DOCKER_CONFIG'
    exits 1 yard daemon status
    gives "$projects" ls "$YARD_HOME/projects"
    YARD_HOME=$WORK/never gives unset hooked bash 'cd ../one; show DOCKER_HOST'
    [ ! -e "$WORK/never" ]
}

test_docker_fails_in_a_stopped_project_and_uses_no_other_engine() {
    export DOCKER_HOST=unix://$WORK/own.sock
    fails_with "$(socket_of one)" hooked bash 'cd ../one && docker ps'
}

test_a_project_whose_logins_cannot_be_made_gets_a_dead_socket() {
    own_project broken
    yard init
    touch "$(records_of broken)/logins"
    exits 0 hooked bash 'cd ../broken; show DOCKER_HOST'
    has "$OUTPUT" /logins
    has "$OUTPUT" unix:///dev/null/
}

test_trusted_host_logins_give_the_users_folder_back() {
    own_project hosts 'registryLogins: host'
    yard trust
    export DOCKER_CONFIG=$WORK/own
    gives "$(lines "$WORK/own" unset)" hooked bash 'cd ../one; cd ../hosts; show DOCKER_CONFIG; show REGISTRY_AUTH_FILE'
    gives "$WORK/own" plain bash 'eval "$(yard -C ../one env)"; eval "$(yard -C ../hosts env)"; show DOCKER_CONFIG'
}

test_a_vm_with_a_builder_clears_yards_classic_build_but_not_the_users() {
    local show='show DOCKER_BUILDKIT; show COMPOSE_BAKE'
    own_project modern
    yard init
    touch "$(records_of modern)/has-builder"
    gives "$(lines 0 false unset unset)" hooked bash "cd ../one; $show; cd ../modern; $show"
    DOCKER_BUILDKIT=0 gives "$(lines 0 unset)" hooked bash "cd ../modern; cd ../one; cd ../modern; cd .git; $show"
    attach one
    is "$(yard -C ../modern env --json | jq -c '[has("DOCKER_BUILDKIT"), .DOCKER_BUILDKIT]')" '[true,null]'
    attach modern
    is "${DOCKER_BUILDKIT-unset} ${COMPOSE_BAKE-unset}" 'unset unset'
}

test_unset_has_each_format_and_needs_no_project_or_daemon() {
    attach one
    yard daemon stop
    cd /
    prints 'unset DOCKER_HOST;' yard env --unset
    prints 'set -e DOCKER_CONFIG;' yard env --unset --format fish
    prints $'\nDOCKER_HOST=\n' yard env --unset --format github
    prints $'\nCOMPOSE_BAKE=true\n' yard env --unset --format github
    is "$(yard env --unset --json | jq -c '[length, ([.[]] | unique)]')" '[8,[null]]'
    exits 1 yard daemon status
}

test_another_shell_is_refused() {
    exits 2 yard hook csh
    has "$OUTPUT" '"csh"'
}

test_docker_keeps_the_users_harmless_settings_and_no_secret() {
    own_project settings
    yard init
    local own=$WORK/own-settings
    mkdir "$own"
    export DOCKER_CONFIG=$own
    jq -n '{psFormat: "{{.Names}}", detachKeys: "ctrl-x", aliases: {builder: "buildx"}, features: {hooks: "false"},
        cliPluginsExtraDirs: ["/more"], auths: {"registry.test": {auth: "SECRET"}}, credsStore: "SECRET",
        credHelpers: {"a.test": "SECRET"}, currentContext: "SECRET", HttpHeaders: {Token: "SECRET"},
        proxies: {default: {httpProxy: "SECRET"}}, plugins: {x: {token: "SECRET"}}, later: "SECRET"}' >"$own/config.json"
    attach settings
    is "$(pick '[.psFormat, .detachKeys, .aliases.builder, .features.hooks]' <"$DOCKER_CONFIG/config.json")" '["{{.Names}}","ctrl-x","buildx","false"]'
    exits 1 grep -r SECRET "$DOCKER_CONFIG"

    # The user's changes follow, except where the project has a value of its own.
    jq '.detachKeys = "ctrl-p"' "$DOCKER_CONFIG/config.json" >edited
    mv edited "$DOCKER_CONFIG/config.json"
    echo '{"psFormat": "{{.ID}}", "detachKeys": "ctrl-y"}' >"$own/config.json"
    attach settings
    is "$(jq -c '[.psFormat, .detachKeys, .aliases, .cliPluginsExtraDirs]' "$DOCKER_CONFIG/config.json")" \
        "[\"{{.ID}}\",\"ctrl-p\",null,[\"$own/cli-plugins\"]]"
}
