#!/usr/bin/env bash
# Kimi Code.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

npm_packages kimi --ignore-scripts @moonshot-ai/kimi-code@2.11.1
