source: abs-subtracted-with-borrow.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: i64, count: 3, fill: [5, 7, 0]}
  - {name: out, type: u64, count: 1, output: true, expect: 5}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`a - llabs(b)` in 128 bits'
  effect: The borrow is wrong when `b` is 0
