# An example .gitlab-ci.yml that runs a compose project in a yard VM.
# Set the CI variable YARD_SOURCE to the URL of yard's repository.
# The runner must allow user namespaces. A shell runner does, and a Docker runner needs
# `privileged = true`.
test:
  image: debian:13
  variables:
    IMAGE: .yard/image.tar.zst
  cache:
    # The cache keeps the VM's system between jobs. Change the key to build it again with
    # Debian's security updates.
    key: yard-image-1
    paths: [.yard]
  before_script:
    - apt-get update && apt-get install -y git
    - git clone "$YARD_SOURCE" /tmp/yard
    - /tmp/yard/scripts/setup && make -C /tmp/yard install
    - mkdir -p .yard
    - if [ -e "$IMAGE" ]; then yard image import "$IMAGE"; else yard image export "$IMAGE"; fi
    - eval "$(yard up)"
  script:
    - yard box -- docker compose up --wait
    - curl --fail localhost:8080
  after_script:
    - if [ "$CI_JOB_STATUS" != success ]; then yard doctor || true; yard logs; fi
    - yard rm --force
