source: borrow-of-high-product.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u32, count: 2, fill: [1, 1]}
  - {name: c, type: u64, count: 1, fill: 0}
  - {name: out, type: u64, count: 1, output: true, expect: 0}
verdict: miscompile
bug:
  stage: ptxas
  versions: 12.0..
  reduced: '`__umulhi(a, b) - c` in 64 bits'
  effect: The borrow is wrong when the low word of `c` is 0
