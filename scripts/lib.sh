# Shared by the scripts that test and lint. Each one in setup/ installs one real part that the tests need.
# shellcheck shell=bash
set -euo pipefail

TOOLS=${HANDRAIL_TEST_TOOLS:-$HOME/.cache/handrail-test-tools}
mkdir -p "$TOOLS"

die() {
  echo "$*" >&2
  exit 1
}

# every COMMAND...: runs each command, also after one has failed, and then names those that did.
every() {
  local command failed=()
  for command; do
    echo "==> $command"
    "$command" || failed+=("$command")
  done
  ((${#failed[@]} == 0)) || die "Failed: ${failed[*]}"
}

# once FOLDER STAMP COMMAND...: runs COMMAND in a new $TOOLS/FOLDER, unless it already holds STAMP.
once() {
  local folder=$TOOLS/$1 stamp=$2
  shift 2
  [[ -f $folder/.installed && $(<"$folder/.installed") == "$stamp" ]] && return
  rm -rf "${folder:?}"
  mkdir -p "$folder"
  (cd "$folder" && "$@")
  echo "$stamp" >"$folder/.installed"
}

# debian PACKAGE...
debian() {
  # dpkg also knows packages that were removed or never fully installed.
  [[ $(dpkg-query --show --showformat '${db:Status-Status}\n' "$@" 2>&1 | sort -u) == installed ]] && return
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  "${apt[@]}" update
  "${apt[@]}" install -y --no-install-recommends "$@"
}

# conda FOLDER SPEC...: the programs land in $TOOLS/FOLDER/env/bin.
conda() {
  local folder=$1
  shift
  command -v micromamba >/dev/null || die "micromamba is not on the PATH, and is needed to install: $*"
  once "$folder" "$*" micromamba create -q -y -p "$TOOLS/$folder/env" -c conda-forge "$@"
}

# Several agent hosts need a newer Node.js than distributions ship.
use_node() {
  conda node nodejs=24
  export PATH=$TOOLS/node/env/bin:$PATH
}

# npm_packages FOLDER SPEC...: the programs land in $TOOLS/FOLDER/node_modules/.bin.
npm_packages() {
  local folder=$1
  shift
  use_node
  once "$folder" "$*" npm install --prefix . --no-audit --no-fund --loglevel=error "$@"
}
