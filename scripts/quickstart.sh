#!/usr/bin/env bash
# Installs what is missing, builds warpdiff and runs a short campaign. Arguments go to `fuzz`.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

need "${BUILD_PACKAGES[@]}"
want clang
echo "Building build/warpdiff" >&2
make -s -j"$(nproc)"

status=0
build/warpdiff fuzz --config configs/quick.yaml "$@" || status=$?
# Status 1 means that the campaign found something, which is what it is for.
exit $((status == 1 ? 0 : status))
