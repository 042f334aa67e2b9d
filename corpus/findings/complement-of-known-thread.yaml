source: complement-of-known-thread.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u32, count: 1, fill: 1}
  - {name: out0, type: u32, count: 1, output: true, expect: 8}
  - {name: n0, type: u32, value: 8}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..13.3
  fixed_in: 13.4
  reduced: '`255 - (threadIdx.x & 255)` where `threadIdx.x == 0`'
  effect: It gives 0. Other values that a branch has shown to be a constant lose a complement too, or give their lower half for the upper
