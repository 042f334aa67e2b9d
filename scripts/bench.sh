#!/usr/bin/env bash
# Kernels per second: with no front end beside NVRTC, and in campaigns beside one `nvcc -cubin`
# process per kernel and flag set. Then the PTX interpreter's share of a campaign's CPU time.
# `bench.sh ptx`, `nvcc` or `interpreter` runs one of the three.
# docs/performance.md has the method. BENCH_SECONDS is the length of each campaign.
set -euo pipefail
export LC_ALL=C
root=$(cd "$(dirname "$0")/.." && pwd)
warpdiff=${WARPDIFF:-$root/build/warpdiff}
seconds=${BENCH_SECONDS:-30}
part=${1:-all}
[[ $part =~ ^(all|ptx|nvcc|interpreter)$ ]] || { echo "usage: $0 [ptx | nvcc | interpreter]" >&2 && exit 2; }
cores=$(nproc)
sample=$((cores * 6))
PATH=$PATH:/usr/local/cuda/bin
command -v nvcc >/dev/null || { echo "The benchmark needs nvcc; see \`warpdiff doctor\`." >&2 && exit 125; }
arch=$("$warpdiff" doctor | grep -o -m1 'sm_[0-9]*' || true)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Prints the campaign's summary. Its finds are no failure.
fuzz() {
  "$warpdiff" fuzz --json "$@" 2>"$work/log" || [[ $? == 1 ]] || { cat "$work/log" >&2 && exit 125; }
}

# field NAME SUMMARY
field() { grep -o "\"$1\": \"\?[^,\"]*" <<<"$2" | sed -n '1s/.*[ "]//p'; }

# A kernel counts only if it ran in each build, unless the device runs none.
rate() {
  awk -v kernels="$(field kernels "$1")" -v compared="$(field compared "$1")" \
    -v builds="$(field builds "$1")" -v seconds="$(field seconds "$1")" \
    'BEGIN { print (compared ? compared / builds : kernels) / seconds }'
}

# row NAME SUMMARY BASELINE
row() {
  local name
  for name in device median_ops compiler_cpu_share cpu_busy main_megabytes worker_megabytes divergences; do
    field "$name" "$2"
  done | awk -v RS= -v name="$1" -v rate="$(rate "$2")" -v slow="$3" '{
    printf "%-8s %-6s %4d %10.1f %9.2f %6.2f %9.1f%% %5.1f%% %8d %10d %12d\n", name, $1, $2, rate,
      slow, rate / slow, 100 * $3, 100 * $4, $5, $6, $7
  }'
}

# Prints the kernels per second. Generating the sources is not counted, and nothing is run.
nvcc_rate() {
  local seed start
  for ((seed = 0; seed < sample; seed++)); do
    "$warpdiff" gen --config "$1" --seed "$seed" >"$work/$seed.cu"
  done
  start=$EPOCHREALTIME
  for ((seed = 0; seed < sample; seed++)); do
    printf -- '-Xptxas=-O%s\0-o\0%s\0%s\0' 0 "$work/$seed.0" "$work/$seed.cu" 3 "$work/$seed.3" "$work/$seed.cu"
  done | xargs -0 -n 4 -P "$cores" nvcc -cubin -w --fmad=false "-arch=${arch:-sm_90}"
  awk -v n="$sample" -v start="$start" -v end="$EPOCHREALTIME" 'BEGIN { print n / (end - start) }'
}

against_nvcc() {
  local summary slow
  summary=$(fuzz --config "$2" --seed 0 --time "$seconds" --no-triage --db "$work/$1.db")
  slow=$(nvcc_rate "$2")
  row "$1" "$summary" "$slow"
}

# The hunt's kernels in one build, without the families that need a front end. The database has the
# bugs that they avoid. With the usual limit, one compiler's hang would outlast the campaign.
hunt_in() {
  grep '^families:' "$root/configs/hunt.yaml" | sed -E 's/, (object|types)//g' >"$work/one.yaml"
  printf '%s\n' "builds: ['$1']" "timeouts: {compile: 3s}" >>"$work/one.yaml"
  fuzz --config "$work/one.yaml" --seed 0 --time "$seconds" --no-triage --db "$work/hunt.db"
}

against_nvrtc() {
  local front none
  fuzz --config "$root/configs/hunt.yaml" --seed 1000000000 --time "$seconds" --db "$work/hunt.db" >/dev/null
  front=$(hunt_in 'nvrtc | ptxas -O3')
  none=$(hunt_in 'ptxas -O3')
  row nvrtc "$front" "$(rate "$front")"
  row ptx "$none" "$(rate "$front")"
}

# The campaign of a machine with no GPU and no config.
on_interpreter() {
  local summary name
  summary=$(fuzz --device ptx --seed 0 --time "$seconds" --db "$work/interpreter.db")
  for name in kernels seconds interpreter_cpu_share compiler_cpu_share; do
    field "$name" "$summary"
  done | awk -v RS= '{
    printf "interpreter: %.1f kernels/s, with %.1f%% of the CPU time in it and %.1f%% in compilers\n",
      $1 / $2, 100 * $3, 100 * $4
  }'
}

echo "$cores cores, ${arch:-no GPU}, $seconds s a profile"
if [[ $part != interpreter ]]; then
  echo "profile  device  ops  kernels/s  baseline  ratio  compilers   busy  main MB  worker MB  divergences"
fi
if [[ $part =~ all|ptx ]]; then against_nvrtc; fi
if [[ $part =~ all|nvcc ]]; then
  against_nvcc fixed "$root/configs/bench.yaml"
  against_nvcc default "$root/configs/ptxas.yaml"
fi
if [[ $part =~ all|interpreter ]]; then on_interpreter; fi
