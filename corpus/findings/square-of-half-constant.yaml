source: square-of-half-constant.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u16, count: 1, fill: 1}
  - {name: in1, type: u32, count: 1, fill: 1}
  - {name: out0, type: u32, count: 1, output: true, expect: 0x3c00}
verdict: miscompile
wrong_in: [ptxas@12.5..13.3, nvrtc@12.5..13.3, nvcc@12.5..13.3]
