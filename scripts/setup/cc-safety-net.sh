#!/usr/bin/env bash
# The peer of the hook benchmark, and GNU time, with which it measures memory.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

debian time
npm_packages cc-safety-net cc-safety-net@2.4.5
