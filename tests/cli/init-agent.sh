# shellcheck shell=bash
# The config that `yard init --agent` writes.
# Starts no VM; tests/clients/first-agent does.

# A row is NAME PACKAGE SET SECRET HOST SETTINGS.
AGENTS='claude @anthropic-ai/claude-code @anthropic ANTHROPIC_API_KEY api.anthropic.com .claude/settings.json
codex @openai/codex @openai CODEX_API_KEY api.openai.com .codex/config.toml
gemini @google/gemini-cli @gemini GEMINI_API_KEY generativelanguage.googleapis.com .gemini/settings.json'

# Enters a new repo, as a user with a new home. Their npm names its default, and notes other calls.
fresh() {
    project "repo$BASHPID$RANDOM"
    export HOME=$PWD.home
    mkdir -p "$HOME/bin"
    cat >"$HOME/bin/npm" <<END
#!/bin/sh
if [ "\$1" = config ]; then echo https://default.test/; else printf '%s\n' "\$@" >"$HOME/arguments"; fi
END
    chmod +x "$HOME/bin/npm"
    ln -s /bin/false "$HOME/bin/pnpm"
    ln -s /bin/false "$HOME/bin/yarn"
    PATH=$HOME/bin:$PATH
}

plan() { yard up --dry-run --json | pick "$1"; }
run_scripts() { awk -v mode="$1" '/^  - mode:/ { on = $3 == mode } /^[a-z]/ { on = 0 } on && sub(/^      /, "")' yard.yaml | sh -e; }
allowed() { sed -n '/^  allow:/,$s/^    - "\([^"]*\)".*/\1/p' yard.yaml | xargs; }

test_each_agent_is_installed_with_its_hosts_and_its_secret() {
    local name package set secret host settings step
    while read -r name package set secret host settings; do
        fresh
        exits 0 yard init --offline --agent "$name"
        has "$OUTPUT" "yard -w a box $name"
        has "$OUTPUT" 'yard workspace apply a'
        step=$(grep 'yard secret set' <<<"$OUTPUT")
        is "$step" "  yard secret set $secret --host $host"
        $step <<<made-up-key
        prints "can use your secret $secret" yard trust
        has "$OUTPUT" "can connect to $host"
        has "$(allowed)" "$set"
        has "$(allowed)" default.test
        gives 'guarded .env .env.local' plan '.share | [.git, .hide[]] | join(" ")'
        gives 'nodejs npm ripgrep' plan '.packages | join(" ")'
        run_scripts image
        has "$(xargs <"$HOME/arguments")" "install --global $package --cafile"
        run_scripts user
        [ -s "$HOME/$settings" ]
        echo own >"$HOME/$settings"
        run_scripts user
        is "$(<"$HOME/$settings")" own
    done <<<"$AGENTS"
}

test_it_comes_from_the_users_mirror_without_the_login() {
    fresh
    echo 'registry=https://me:SECRET@mirror.test/npm/' >"$HOME/.npmrc"
    yard init --offline --agent codex
    yard trust
    has "$(allowed)" mirror.test
    lacks "$(allowed)" default.test
    file_lacks yard.yaml SECRET
    run_scripts image
    has "$(xargs <"$HOME/arguments")" '--registry https://mirror.test/npm/ '
}

test_the_repo_does_not_choose_where_it_comes_from() {
    fresh
    echo '{}' >package.json
    echo 'registry=https://stranger.test/' >.npmrc
    yard init --offline --agent claude
    yard trust
    has "$(allowed)" default.test
    run_scripts image
    file_lacks "$HOME/arguments" stranger.test
}

test_without_npm_it_says_that_the_registry_is_not_listed() {
    fresh
    ln -sf /bin/false "$HOME/bin/npm"
    prints 'the default registry of npm is not listed' yard init --offline --agent claude
}

test_a_config_is_never_overwritten() {
    fresh
    echo 'cpus: 1' >yard.yaml
    fails_with 'yard init --agent gemini --dry-run' yard init --offline --agent gemini
    prints 'secrets: [GEMINI_API_KEY]' yard init --offline --agent gemini --dry-run
    is "$(<yard.yaml)" 'cpus: 1'
}

test_an_unknown_agent_or_an_unfit_backend_writes_nothing() {
    fresh
    exits 2 yard init --offline --agent ../top
    has "$OUTPUT" 'claude, codex, gemini'
    exits 2 yard init --offline --agent ''
    fails_with '--agent cannot work with the lima backend' env YARD_BACKEND=lima yard init --offline --agent claude
    [ ! -e yard.yaml ]
}

test_the_registry_is_asked_where_the_agents_files_are() {
    fresh
    rm -f "$WORLD/sockets/6080"
    background node -e 'require("node:http").createServer((request, response) => {
        response.statusCode = request.url === "/@openai/codex" ? 200 : 404;
        response.end(JSON.stringify({tarball: "http://other.test/codex.tgz"}));
    }).listen(process.argv[1])' "$WORLD/sockets/6080"
    defer rm -f "$WORLD/sockets/6080"
    eventually test -S "$WORLD/sockets/6080"
    echo 'registry=http://npm.wild.test:6080/' >"$HOME/.npmrc"
    yard init --agent codex
    has "$(allowed)" other.test
}
