#!/bin/sh
# Installs the agent hosts that the tests drive, each in a folder of its own, since both OpenCodes
# name their program `opencode`. Claude Code is in npm-tools.txt. Usage: agent-hosts.sh PYTHON
set -eu
python=$1

from_npm() {
    npm install --prefix "$folder" --no-save --no-package-lock --no-audit --no-fund --loglevel=error "$@"
}

from_pypi() {
    "$python" -m venv "$folder"
    "$folder/bin/python" -m pip install --quiet --disable-pip-version-check "$@"
}

host() {
    folder=.tools/hosts/$1
    shift
    [ "$(cat "$folder/pins" 2>/dev/null)" = "$*" ] && return
    mkdir -p "$folder"
    folder=$(cd "$folder" && pwd -P)
    "$@"
    echo "$*" >"$folder/pins"
}

host hermes from_pypi hermes-agent==0.19.0 &
beside=$!
host codex from_npm @openai/codex@0.177.4
host opencode1 from_npm opencode-ai@1.19.5
host opencode2 from_npm @opencode/cli@2.2.5
host omp from_npm bun@1.5.0 @oh-my-pi/pi-coding-agent@18.2.3
wait "$beside"
