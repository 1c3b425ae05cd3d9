name: yard
description: Starts a Linux VM for the project, so that docker and podman run their containers there in the later steps.

inputs:
  working-directory:
    description: The project's folder, or a folder inside it.
    default: .
  trust:
    description: >-
      Set this to true to approve the checkout's yard.yaml, with whatever access it gives the VM.
      Leave it off for a pull request from a stranger.
    default: "false"

runs:
  using: composite
  steps:
    - name: Install yard
      id: install
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        scripts/setup
        make deb
        sudo apt-get install -y ./build/yard_*.deb
        recipe=$({ cat templates/image/*; printf %s "${YARD_IMAGE_ADDRESS:-}"; } | sha256sum | cut -c1-16)
        # A new key each week brings Debian's security updates.
        echo "key=yard-image-$RUNNER_ARCH-$recipe-$(date +%G-%V)" >>"$GITHUB_OUTPUT"

    - name: Open KVM to this user
      shell: bash
      run: |
        [ -e /dev/kvm ] || exit 0
        printf 'KERNEL=="kvm", OWNER="%s"\n' "$(id -un)" | sudo tee /etc/udev/rules.d/99-yard.rules
        sudo udevadm control --reload
        sudo chown "$(id -un)" /dev/kvm

    - name: Cache the guest image
      uses: actions/cache@v4
      with:
        key: ${{ steps.install.outputs.key }}
        path: ${{ runner.temp }}/yard-image.tar.zst

    - name: Start the VM
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        TRUST: ${{ inputs.trust }}
      run: |
        image=$RUNNER_TEMP/yard-image.tar.zst
        if [ -e "$image" ]; then yard image import "$image"; else yard image export "$image"; fi
        if [ "$TRUST" = true ]; then yard trust; fi
        yard up >/dev/null
        yard env --format github >>"$GITHUB_ENV"

    - name: Show why it failed
      if: failure()
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: |
        yard doctor || true
        yard logs || true
