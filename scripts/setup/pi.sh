#!/usr/bin/env bash
# The Pi coding agent, and tmux to drive its terminal UI.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

debian tmux
npm_packages pi @earendil-works/pi-coding-agent@1.11.0
