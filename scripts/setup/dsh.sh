#!/usr/bin/env bash
# DeepSeek Harness, and the pnpm that `dsh plugin` calls.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

version=0.1.0-rc.8

# npm takes minutes to resolve dsh, and its version ranges admit Cordis releases that it crashes on.
install_dsh() {
  echo '{"private": true}' >package.json
  cat >pnpm-workspace.yaml <<'YAML'
nodeLinker: hoisted
strictDepBuilds: false
overrides:
  '@deepseek-ai/cordis': 4.0.1
  '@deepseek-ai/cordis-plugin-group': 1.0.1
  '@deepseek-ai/cordis-plugin-hmr': 1.0.16
  '@deepseek-ai/cordis-plugin-include': 1.0.6
  '@deepseek-ai/cordis-plugin-loader': 1.0.2
  '@deepseek-ai/cordis-plugin-timer': 1.1.3
YAML
  "$TOOLS/pnpm/node_modules/.bin/pnpm" add --loglevel=error "@deepseek-ai/dsh@$version"
}

npm_packages pnpm pnpm@12.31.0
once dsh "$version" install_dsh
