#!/usr/bin/env bash
# GitHub Copilot CLI.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

npm_packages copilot --ignore-scripts @github/copilot@1.0.102
