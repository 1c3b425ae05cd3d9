# shellcheck shell=bash disable=SC2034
# Starts no VM.
include conformance tools lima
echo 1.2.3 >"$STANDIN/version"
LOCATOR=template://podman VM_TYPE=qemu
