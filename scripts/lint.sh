#!/usr/bin/env bash
# Checks all code, tests included. `make lint` runs this with the compiler's flags as arguments.
set -euo pipefail
cd "$(dirname "$0")/.."

mapfile -t sources < <(find generators ptx harness tools tests -name '*.c' -printf '%s %p\n' | sort -rn | cut -d' ' -f2-)
mapfile -t headers < <(find generators ptx harness tools tests -name '*.h')
mapfile -t scripts < <(grep -rlE '^#(!.*\b(ba)?sh$| shellcheck shell=)' .ci scripts tests)

status=0
echo "clang-format: $((${#sources[@]} + ${#headers[@]})) files"
"${CLANG_FORMAT:-clang-format-14}" --dry-run --Werror "${sources[@]}" "${headers[@]}" || status=1

echo "shellcheck: ${#scripts[@]} files"
shellcheck --external-sources "${scripts[@]}" || status=1

# The largest files go first, so that the cores finish together. Without caret diagnostics, clang
# does not print its count of the warnings in system headers.
echo "clang-tidy: ${#sources[@]} files"
printf '%s\n' "${sources[@]}" |
  xargs -P "$(nproc)" -I{} "${CLANG_TIDY:-clang-tidy-14}" --quiet {} -- "$@" -fno-caret-diagnostics ||
  status=1
exit "$status"
