# shellcheck shell=bash
eval "$(yard completion bash)"
