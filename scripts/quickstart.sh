#!/usr/bin/env bash
# Installs what is missing, builds warpdiff, runs a short campaign and shows the wrong code that it
# finds. Arguments go to `fuzz`.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh
warpdiff=${WARPDIFF:-build/warpdiff}

need "${BUILD_PACKAGES[@]}"
want clang # With no CUDA, it is the compiler under test.
echo "Building build/warpdiff" >&2
make -s -j"$(nproc)"

db=() previous=
for word; do
  [[ $previous != --db ]] || db=(--db "$word")
  [[ $word != --db=* ]] || db=("$word")
  previous=$word
done

status=0
"$warpdiff" fuzz --config configs/quick.yaml "$@" || status=$?
# Status 1 means that the campaign found a new bug. With status 0 it may have found a known one.
((status <= 1)) || exit "$status"
[[ " $* " != *" --json "* ]] || exit 0

bugs=$("$warpdiff" list --json "${db[@]}")
bug=$(sed -n '/"kind": "wrong-value"/{s/.*"id": "\(B[0-9]*\)".*/\1/p;q}' <<<"$bugs")
[[ $bug ]] || exit 0
printf '\n$ warpdiff show %s\n' "$bug"
"$warpdiff" show "$bug" "${db[@]}"
