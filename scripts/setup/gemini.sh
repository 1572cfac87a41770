#!/usr/bin/env bash
# Gemini CLI.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

npm_packages gemini @google/gemini-cli@0.72.0
