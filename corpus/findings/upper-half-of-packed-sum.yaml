source: upper-half-of-packed-sum.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u32, count: 1, fill: 0}
  - {name: out0, type: u16, count: 1, output: true, expect: 0}
verdict: miscompile
