
# Debian packages to install in the VM. The coding agent needs these; add your project's tools.
packages: [nodejs, npm, ripgrep]
