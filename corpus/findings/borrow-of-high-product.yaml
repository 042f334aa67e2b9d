source: borrow-of-high-product.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u32, count: 1, fill: 1}
  - {name: in1, type: u32, count: 1, fill: 3}
  - {name: in2, type: u32, count: 1, fill: 0}
  - {name: in3, type: u32, count: 1, fill: 1}
  - {name: in4, type: u32, count: 1, fill: 0}
  - {name: out0, type: u32, count: 1, output: true, expect: 1}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`subc` after `sub.cc(__umulhi(a, b), c)`'
  effect: The borrow is wrong when `c` is 0
