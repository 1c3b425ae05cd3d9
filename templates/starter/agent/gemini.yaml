  # Its first settings. It cannot update itself, since the installed copy is root's.
  - mode: user
    script: |
      mkdir -p ~/.gemini
      [ -e ~/.gemini/settings.json ] || cat >~/.gemini/settings.json <<'END'
      {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        "privacy": {"usageStatisticsEnabled": false}
      }
      END
