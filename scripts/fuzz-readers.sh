#!/usr/bin/env bash
# Runs libFuzzer, with ASan and UBSan, on the code that reads users' files.
# Usage: scripts/fuzz-readers.sh [SECONDS-EACH [READER...]], where a reader is a file of tests/fuzz.
# Inputs that crash one are kept in build/fuzz.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

seconds=${1:-600}
readers=("${@:2}")
((${#readers[@]})) || mapfile -t readers < <(basename -s .c tests/fuzz/*.c)
out=build/fuzz
warpdiff=$PWD/build/warpdiff

seed_config() {
  cp configs/*.yaml "$1"
  awk '/^```/ { inside = /yaml/; next } inside' docs/config.md >"$1/documented"
}

seed_case() {
  local file
  for file in corpus/*.yaml; do
    sed 's/^source:.*/source: k.cu/' "$file" >"$1/${file##*/}"
  done
  printf '%s\n' 'source: k.cu' 'kernel: k' 'grid: 1' 'block: 1' 'args:' \
    '  - {type: i32, count: 1, fill: {file: data.npy}, output: true}' >"$1/npy"
  printf '\0\x93NUMPY\1\0\x76\0%-117s\n\7\0\0\0' \
    "{'descr': '<i4', 'fortran_order': False, 'shape': (1,), }" >>"$1/npy"
}

seed_kernel() {
  local seed
  for seed in {1..40}; do
    "$warpdiff" gen --seed "$seed" --format stored >"$1/$seed"
  done
  echo -n '(min.32 !(neg.32))' >"$1/pattern"
}

need "${BUILD_PACKAGES[@]}" clang-14 libclang-rt-14-dev
make -s -j"$(nproc)"
make -s -j"$(nproc)" BUILD=$out CC=clang-14 OPTIMISE=-O1 LDFLAGS=-fsanitize=fuzzer \
  CFLAGS='-g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all' \
  "${readers[@]/#/$out/tests/fuzz/}"
for reader in "${readers[@]}"; do
  mkdir -p "$out/inputs/$reader"
  "seed_$reader" "$out/inputs/$reader"
  G_DEBUG=fatal-criticals G_SLICE=always-malloc "$out/tests/fuzz/$reader" -max_total_time="$seconds" \
    -timeout=30 -print_final_stats=1 -artifact_prefix="$out/$reader-" "$out/inputs/$reader"
done
