#!/usr/bin/env bash
# OpenCode.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

npm_packages opencode opencode-ai@1.19.5
