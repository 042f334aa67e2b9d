source: mad-hi-of-char-argument.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: i8, count: 1, fill: -1}
  - {name: in1, type: u32, count: 1, fill: 4}
  - {name: in2, type: u32, count: 1, fill: 2}
  - {name: out0, type: i16, count: 1, output: true, expect: -3}
verdict: miscompile
