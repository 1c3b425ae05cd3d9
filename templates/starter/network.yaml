
network:
  # The VM can reach only the hosts listed under `allow`. A name such as "@github" stands for
  # all the hosts of one service. `yard net` shows what was refused, and how to allow it.
  mode: allowlist
