name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

env:
  ADDRESS: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}

jobs:
  # On Debian 13, whose keyring has the keys of the archives that the image is made from.
  image:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: packaging/release check "$GITHUB_REF_NAME"
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: scripts/in-debian trixie scripts/setup
      - run: scripts/in-debian trixie packaging/release image release
      - uses: actions/upload-artifact@v4
        with:
          name: image-${{ matrix.runner }}
          path: release/yard-image-*
          if-no-files-found: error
          compression-level: 0

  package:
    needs: image
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        system: [ubuntu, bookworm, trixie]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    env:
      # What runs a command on that system.
      ENTER: ${{ matrix.system == 'ubuntu' && 'env' || format('scripts/in-debian {0}', matrix.system) }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          name: image-${{ matrix.runner }}
          path: release
      - run: $ENTER scripts/setup
      - run: $ENTER packaging/release package release "$ADDRESS"
      - uses: actions/upload-artifact@v4
        with:
          name: package-${{ matrix.system }}-${{ matrix.runner }}
          path: release/*.deb
          if-no-files-found: error

  source:
    needs: image
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          pattern: image-*
          merge-multiple: true
          path: release
      - run: scripts/setup
      - run: packaging/release source release "$ADDRESS"
      - uses: actions/upload-artifact@v4
        with:
          name: source
          path: release/*.tar.gz
          if-no-files-found: error

  # The only job that may write, and it builds nothing.
  publish:
    needs: [package, source]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
          path: release
      - run: packaging/release checksums release
      - run: packaging/release publish release "$GITHUB_REF_NAME"
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
