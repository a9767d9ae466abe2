#!/usr/bin/env bash
# Installs into a scratch prefix, and tries what is made from the command table.
# Usage: install_test.sh BUILD_FOLDER
set -euo pipefail
source_root=$(realpath "$(dirname "$0")/../../..")
prefix=$(mktemp -d)
trap 'rm -rf "$prefix"' EXIT

fail() { echo "$1" >&2 && exit 1; }

cmake --install "$1" --prefix "$prefix" >/dev/null
"$prefix/bin/crashdb" --version | grep -x 'crashdb [0-9.]*'
"$prefix/bin/crashdb-nightly" --help >/dev/null
grep -qF 'crashdb first\-seen' "$prefix/share/man/man1/crashdb.1" || fail 'the man page lacks a command'

diff <(sed -n '/^## Commands$/,$p' "$source_root/docs/cli.md") <("$prefix/bin/crashdb" manual --markdown) ||
  fail 'docs/cli.md is out of date; run tools/update-cli-docs'

# refuses WANTED WORD...
refuses() {
  local said status=0
  said=$("$prefix/bin/crashdb" "${@:2}" 2>&1 >/dev/null) || status=$?
  [[ $status == 2 && $said == *"$1"* ]] || fail "'${*:2}' exits $status, saying: $said"
}
refuses first-seen
refuses restore db
refuses "after '--'" run ls
refuses 'see crashdb db prune --help' db prune

# shellcheck source=/dev/null
source "$prefix/share/bash-completion/completions/crashdb"

# completes WANTED WORD...: the last word is the one being typed.
completes() {
  COMP_WORDS=(crashdb "${@:2}") COMP_CWORD=$(($# - 1))
  _crashdb || true
  [[ ${COMPREPLY[*]} == "$1" ]] || fail "'${*:2}' completes to '${COMPREPLY[*]}', wanted '$1'"
}
completes first-seen fir
completes --explain scan --ex
completes 'status stop' --db scan db st
completes --before db prune --b
completes '' scan lo
completes '' scan --rules ''
completes '' run -- make --j
