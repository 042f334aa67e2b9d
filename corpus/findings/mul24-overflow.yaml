source: mul24-overflow.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u32, count: 1, fill: 0xee30dfad}
  - {name: out0, type: i32, count: 1, output: true, expect: 1}
verdict: miscompile
bug:
  stage: nvvm
  versions: 12.0..13.2
  fixed_in: 13.3
  reduced: '`max(__mul24(a, a), 1)`'
  effect: The product is taken not to overflow
