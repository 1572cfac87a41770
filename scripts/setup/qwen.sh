#!/usr/bin/env bash
# Qwen Code.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

npm_packages qwen --ignore-scripts @qwen-code/qwen-code@0.24.4
