source: borrow-of-abs.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u64, count: 1, fill: 1}
  - {name: in1, type: u64, count: 1, fill: 1}
  - {name: in2, type: u64, count: 1, fill: 1}
  - {name: in3, type: i64, count: 1, fill: 0}
  - {name: out0, type: u64, count: 1, output: true, expect: 0}
verdict: miscompile
