  # Its first settings. It cannot update itself, since the installed copy is root's.
  - mode: user
    script: |
      mkdir -p ~/.codex
      [ -e ~/.codex/config.toml ] || cat >~/.codex/config.toml <<'END'
      # The VM is its sandbox. Without this, `codex exec` changes no file.
      sandbox_mode = "danger-full-access"
      check_for_update_on_startup = false
      analytics.enabled = false
      END
