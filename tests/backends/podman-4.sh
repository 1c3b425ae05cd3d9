# shellcheck shell=bash
# Starts no VM.
include conformance tools podman
echo 4.9.5 >"$STANDIN/version"
