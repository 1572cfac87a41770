#!/usr/bin/env bash
# OpenSSH, with what the test servers need for one-time codes, sudo and other login shells.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

debian openssh-server openssh-client libpam-oath sudo procps util-linux mount bsdutils \
  netcat-openbsd openssl zsh fish tcsh csh busybox dropbear-bin
