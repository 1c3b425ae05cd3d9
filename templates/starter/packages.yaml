# packages: [make]        # Debian packages to install in the VM, for use in `yard box`
