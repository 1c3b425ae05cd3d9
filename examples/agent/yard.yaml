# Settings for running a coding agent in `yard box`. docs/coding-agents.md explains how to use them.

# Debian packages to install in the VM.
packages: [nodejs, npm, ripgrep, make]

network:
  # The VM can reach only these services.
  mode: allowlist
  allow:
    - "@anthropic" # or "@openai", or "@gemini"
    - "@github"
  # A connection to any other host waits for `yard approve`.
  unlisted: ask

share:
  # The coding agent can commit, but cannot make git on your host run a program.
  git: guarded
  # These files are absent from the VM.
  hide: [".env", ".env.local"]
  # The VM has its own node_modules, apart from the host's.
  guestOnly: [node_modules]

# The box gets a placeholder for this key. Define it first with `yard secret set`.
secrets: [ANTHROPIC_API_KEY]
