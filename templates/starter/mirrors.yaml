
# This makes the tools in `yard box` use the same registries as yours do. It has no logins, and
# leaves a file alone that the box has already. If the rest of your team uses other registries,
# move this script to your own ~/.config/yard/config.yaml.
provision:
  - mode: user
    script: |
