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

seed_ptx() {
  cp tests/check/*.ptx tests/ptx/*.ptx "$1"
  # shellcheck disable=SC2016 # split sets FILE.
  split --lines=12 --filter='(echo ".entry k() {" && cat && echo "}") >"$FILE"' \
    tests/ptx/forms.ptx "$1/part-"
}

# Without their first two lines, which the target writes itself.
seed_pack() {
  local member
  printf '%s\n' 'source: source.cu' 'kernel: k' 'grid: 1' 'block: 1' \
    'args: [{type: i32, count: 1, fill: 0, output: true}]' >"$1/case.yaml"
  echo 'extern "C" __global__ void k(int *out) {}' >"$1/source.cu"
  echo 'warpdiff-kernel 1 arith 1 1 1 1 1 1 output u32 1 1
    (program (block (store 0 0 (builtin u32 0) (const u32 7))))' >"$1/kernel"
  printf '\7\0\0\0' >"$1/expected"
  echo .version >"$1/code-1"
  printf '%s\n' '[pack]' symptom=fault detail=d build=nvrtc stage=ptxas flaky=true '[build 1]' \
    axis=ptxas toolchain=ptxas@13.0 arch=sm_90 name=n code=code-1 image=ptx jit-level=3 kernel=k \
    '[build 2]' axis=passes toolchain=clang@19 arch=sm_90 name=n limit=1 pass=p symptom=rejected \
    detail=d log=l >"$1/index"
  for member in kernel expected code-1 index source.cu case.yaml; do
    echo "$member $(wc -c <"$1/$member")" && cat "$1/$member" && echo
  done >"$1/of-case"
  sed '/^source.cu /,$d' "$1/of-case" >"$1/of-kernel"
}

need "${BUILD_PACKAGES[@]}" clang-14 libclang-rt-14-dev
make -s -j"$(nproc)"
make -s -j"$(nproc)" BUILD=$out CC=clang-14 OPTIMISE=-O1 LDFLAGS=-fsanitize=fuzzer \
  CFLAGS='-g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all' \
  "${readers[@]/#/$out/tests/fuzz/}"
for reader in "${readers[@]}"; do
  mkdir -p "$out/inputs/$reader"
  "seed_$reader" "$out/inputs/$reader"
  TMPDIR=/dev/shm G_DEBUG=fatal-criticals G_SLICE=always-malloc "$out/tests/fuzz/$reader" \
    -max_total_time="$seconds" -timeout=30 -print_final_stats=1 \
    -artifact_prefix="$out/$reader-" "$out/inputs/$reader"
done
