
# This project's backend has no firewall, so there is no `network` to set.
