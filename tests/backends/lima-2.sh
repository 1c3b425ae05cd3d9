# shellcheck shell=bash disable=SC2034
# Starts no VM.
# Sanitizer: thread
include conformance tools lima
echo 2.2.0 >"$STANDIN/version"
LOCATOR=template:podman VM_TYPE=vz
