yard completion fish | source
