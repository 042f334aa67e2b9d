source: unsigned-max-of-min.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: i32, count: 1, fill: -3}
  - {name: out, type: u32, count: 1, output: true, expect: 0xfffffffd}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..13.3
  fixed_in: 13.4
  reduced: '`max.u32(min.s32(a, 0), 0)`'
  effect: It always gives 0
