#!/usr/bin/env bash
# Claude Code, tmux to drive its terminal UI, and what its sandbox needs.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

debian bubblewrap socat tmux
npm_packages claude @anthropic-ai/claude-code@2.1.358
