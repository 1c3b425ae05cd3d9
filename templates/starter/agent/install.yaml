  # This installs the coding agent once, for the project and all its workspaces. To update it,
  # put @ and a version after the package's name.
  - mode: image
    script: |
