source: saturating-sum-of-sum.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u32, count: 1, fill: 0x80000000}
  - {name: out0, type: i32, count: 1, output: true, expect: 0x7ffffffe}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`sub.sat(a - 1, 1)`'
  effect: The inner subtraction saturates too
