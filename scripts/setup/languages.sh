#!/usr/bin/env bash
# Compilers and interpreters, whose programs the tests run under supervision.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

debian curl default-jdk-headless perl python3 ruby tcl zsh
conda go go-nocgo=1
