source: saturating-difference-cancelled.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u32, count: 2, fill: [0x7fffffff, 5]}
  - {name: out, type: i32, count: 1, output: true, expect: -2147483648}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..13.3
  fixed_in: 13.4
  reduced: '`sub.sat(a + b, a)`'
  effect: It gives `b`, even if the sum has wrapped
