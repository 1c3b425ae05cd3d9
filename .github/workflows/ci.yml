name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

# A job that falls back to emulation would prove nothing about KVM.
env:
  YARD_ACCEL: kvm

jobs:
  tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          # The upgrade test builds an earlier release.
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
      - name: Allow user namespaces and KVM
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          sudo chmod 666 /dev/kvm
      - run: .ci/run
        env:
          NEED_KVM: "1"
      - run: scripts/in-debian trixie env NEED_KVM=1 tests/run tests/long/warm.sh

  # Stock Debian, where AppArmor has a profile for libvirt's daemon.
  hosts:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        host: [trixie, testing]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: scripts/check-hosts ${{ matrix.host }}

  # Stock Ubuntu, with its restriction of user namespaces and the system's libvirt.
  demo:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: |
          sudo apt-get update
          sudo apt-get install -y libvirt-daemon-system
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=1
          sudo chmod 666 /dev/kvm
      - run: scripts/demo

  action:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    defaults:
      run:
        working-directory: examples/hello
    steps:
      - uses: actions/checkout@v4
      - uses: ./
        with:
          working-directory: examples/hello
      - run: docker compose up --wait
      - run: curl --fail localhost:8080
      - run: yard status --json | jq --exit-status '.isolation.tier == "vm"'
      - run: yard verify
      - run: yard run -- true
      - if: failure()
        run: yard logs

  wsl2:
    runs-on: windows-2025
    env:
      WSLENV: YARD_ACCEL
    timeout-minutes: 40
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: Vampire/setup-wsl@v6
        with:
          distribution: Ubuntu-24.04
          wsl-version: 2
          additional-packages: git kmod
      - name: Run the demo on the Linux disk
        shell: wsl-bash {0}
        run: |
          git config --global safe.directory '*'
          git clone . ~/yard
          modprobe kvm_amd || modprobe kvm_intel
          ~/yard/scripts/demo
