source: unroll-by-three.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u32, count: 1, fill: 100}
  - {name: in1, type: i32, count: 1, fill: -9}
  - {name: out0, type: i32, count: 1, output: true, expect: -7}
verdict: miscompile
bug:
  stage: nvvm
  versions: 12.0..
  reduced: '`#pragma unroll 3` on a loop of `min(a, 8)` turns'
  effect: No remainder is kept, so it runs too often
