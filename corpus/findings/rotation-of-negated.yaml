source: rotation-of-negated.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u64, count: 1, fill: 1}
  - {name: out0, type: u64, count: 1, output: true, expect: 0xfc00000000000000}
verdict: miscompile
wrong_in: [ptxas@12.0..13.2, nvrtc@12.0..13.2, nvcc@12.0..13.2]
