source: bfe-position-32.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: i32, count: 1, fill: 0}
  - {name: out0, type: i32, count: 1, output: true, expect: 0}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..13.4
  fixed_in: 13.5
  reduced: '`bfe.s32(a, 32, 6)`'
  effect: Not copies of the sign bit
