#!/usr/bin/env bash
# Installs jevcompat, whose mock server stands in for the Jev judge.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

package=jevcompat==0.1.1

install_in_venv() {
  python3 -c 'import ensurepip' 2>/dev/null || debian python3-venv
  python3 -m venv venv
  venv/bin/pip install --quiet --disable-pip-version-check "$package"
}

once jevcompat "$package" install_in_venv
