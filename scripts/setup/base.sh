#!/usr/bin/env bash
# A C compiler for the dependencies, and the everyday programs that tests look for in /usr/bin.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

debian build-essential ca-certificates git procps
