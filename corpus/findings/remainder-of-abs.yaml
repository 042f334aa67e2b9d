source: remainder-of-abs.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: i32, count: 1, fill: -2147483648}
  - {name: in1, type: i32, count: 1, fill: 5}
  - {name: out0, type: i32, count: 1, output: true, expect: -3}
verdict: miscompile
wrong_in: [ptxas@12.0..13.0, nvrtc@12.0..13.0, nvcc@12.0..13.0]
