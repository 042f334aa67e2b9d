source: slct-of-abs.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: i32, count: 1, fill: -2147483648}
  - {name: in1, type: u64, count: 1, fill: 1}
  - {name: in2, type: u64, count: 1, fill: 5}
  - {name: out0, type: u64, count: 1, output: true, expect: 5}
verdict: miscompile
