#!/bin/sh
# Installs Go, Rust, gh, glab and Chromium for `make test-hosts`, unless the machine has them.
set -eu

# provide PROGRAM CONDA_PACKAGE DEBIAN_PACKAGE
provide() {
    if command -v "$1" >/dev/null; then
        return
    elif [ -n "$2" ] && command -v micromamba >/dev/null; then
        micromamba create --yes --quiet --prefix "$PWD/.tools/$1" --channel conda-forge "$2"
    elif command -v apt-get >/dev/null && [ "$(id -u)" = 0 ]; then
        apt-get update -qq
        apt-get install -qq --yes "$3"
    else
        echo "make test-hosts needs $1. Install it, then try again." >&2
        exit 2
    fi
}

provide go go-nocgo=1.26 golang-go
provide cargo rust cargo
provide gh gh gh
provide bwrap bubblewrap bubblewrap
provide socat socat socat  # these two are for sandbox-runtime
provide rg ripgrep ripgrep
provide glab glab glab
provide chromium "" chromium  # conda-forge has none
