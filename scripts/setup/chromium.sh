#!/usr/bin/env bash
# Chromium with Chinese fonts, and Playwright to drive it.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

debian chromium fonts-wqy-microhei
npm_packages playwright playwright-core@1.64.1
