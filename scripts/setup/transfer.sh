#!/usr/bin/env bash
# The peers of the file transfer benchmark, and npm's packages as its real tree.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

debian rsync openssh-sftp-server
use_node
