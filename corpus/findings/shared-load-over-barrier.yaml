source: shared-load-over-barrier.cu
kernel: k
grid: 1
block: 64
args:
  - {name: in, type: u32, count: 1, fill: 7}
  - {name: out, type: u32, count: 64, output: true, expect: 7}
verdict: miscompile
bug:
  stage: clang
  versions: 14
  fixed_in: 16
  reduced: One thread stores to shared memory, and all load from it after `__syncthreads()`
  effect: The load is moved above the barrier
