#!/usr/bin/env bash
# The peer of the undo benchmark.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

once doover 0.2.3 cargo install --quiet --locked --root . doover@0.2.3
