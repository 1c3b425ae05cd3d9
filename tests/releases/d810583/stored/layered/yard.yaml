{provision: [{mode: image, script: "touch /layered"}], worktrees: ../trees, idle: 1s}
