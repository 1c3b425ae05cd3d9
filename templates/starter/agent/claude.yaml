  # Its first settings. It cannot update itself, since the installed copy is root's.
  - mode: user
    script: |
      mkdir -p ~/.claude
      [ -e ~/.claude/settings.json ] || cat >~/.claude/settings.json <<'END'
      {"env": {"DISABLE_AUTOUPDATER": "1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}}
      END
