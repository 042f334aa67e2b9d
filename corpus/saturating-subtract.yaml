source: saturating-subtract.cu
kernel: k
grid: 1
block: 32
args:
  - {name: in, type: i32, count: 32, fill: [0, -2147483648, -1, 7]}
  - {name: out, type: i32, count: 32, fill: 0, output: true, expect: [2147483647, 0, 2147483647, 2147483647]}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..12.9
  fixed_in: 13.0
  reduced: '`sub.sat.s32(a, INT_MIN)`'
  effect: The difference is wrong
  found_by_fuzz: false
