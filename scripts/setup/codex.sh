#!/usr/bin/env bash
# Codex.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

npm_packages codex @openai/codex@0.177.4
