#!/usr/bin/env bash
# The official TypeScript MCP clients of both protocol generations, and the type checker for the script that drives them.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

npm_packages mcp-sdk \
  @modelcontextprotocol/sdk@1.32.3 @modelcontextprotocol/client@2.6.0 \
  typescript@7.1.2 @types/node@24.19.3
