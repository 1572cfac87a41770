#!/usr/bin/env bash
# Claude Code, and tmux to drive its terminal UI.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

debian tmux
npm_packages claude @anthropic-ai/claude-code@2.1.358
