#!/usr/bin/env bash
# Grok Build. Its launcher would unpack the program again in every scratch home, so that is done once here.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

npm_packages grok --ignore-scripts @xai-official/grok@1.0.41
unpack='fs.writeFileSync(process.argv[2], zlib.brotliDecompressSync(fs.readFileSync(process.argv[1])), { mode: 0o755 })'
[[ -x $TOOLS/grok/grok ]] || node -e "$unpack" "$TOOLS"/grok/node_modules/@xai-official/grok-linux-*/bin/grok.br "$TOOLS/grok/grok"
