#!/usr/bin/env bash
# Usage: page_test.sh CRASHDB. Skips without a browser, except in CI.
set -euo pipefail

CHROMIUM=${CHROMIUM:-$(command -v chromium || command -v google-chrome || true)}
if [[ -z $CHROMIUM ]] || ! command -v node >/dev/null; then
  echo "this test needs chromium and node" >&2
  [[ -n ${CI:-} ]] && exit 1
  exit 77
fi
CHROMIUM=$CHROMIUM CRASHDB=$1 exec node "$(dirname "$0")/page_test.mjs"
