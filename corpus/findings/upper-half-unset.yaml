source: upper-half-unset.cu
kernel: k
grid: 1
block: 32
args:
  - {name: in0, type: u32, count: 32, fill: 0x3c003c00}
  - {name: in1, type: u16, count: 32, fill: 0x3c00}
  - {name: out0, type: u32, count: 32, output: true, expect: 0x3c00}
  - {name: n0, type: u32, value: 0}
verdict: miscompile
wrong_in: [ptxas@12.0.., nvrtc@12.0.., nvcc@12.0..]
