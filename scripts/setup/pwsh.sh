#!/usr/bin/env bash
# PowerShell, whose own parser the tests compare ours with.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

conda pwsh powershell=7.6.6
