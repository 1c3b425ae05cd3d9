# shellcheck shell=bash
# shellcheck disable=SC2016 # these scripts are for the guest's shell
# The config of `yard init --agent`, unedited, on real VMs. tests/clients/first-agent runs this.

test_from_a_clone_to_a_commit_made_beside_the_agent() {
    background node "$ROOT/tests/clients/npm-registry.js" "$WORLD/sockets/6080" "$ROOT/build/tools/first-agent/npm"
    eventually test -S "$WORLD/sockets/6080"
    echo 'registry=http://npm.wild.test:6080/' >"$HOME/.npmrc"
    git config --global user.name Tester
    git config --global user.email tester@example.test
    project app
    git commit -q --allow-empty -m first
    echo PASSWORD=private >.env

    yard init --agent claude
    yard secret set ANTHROPIC_API_KEY --host api.anthropic.com <<<sk-ant-made-up-key-for-a-test
    yard trust
    yard workspace new a
    prints 'Claude Code' yard -w a box claude --version
    differs "$(yard -w a box printenv ANTHROPIC_API_KEY)" sk-ant-made-up-key-for-a-test
    yard -w a box sh -ec '[ ! -e .env ] && [ -s ~/.claude/settings.json ]'
    yard -w a box sh -ec 'echo work >file && git add file && git commit -qm work'
    # The fetch starts the VM again.
    yard -w a down
    git fetch yard::a
    gives work git show FETCH_HEAD:file
}
