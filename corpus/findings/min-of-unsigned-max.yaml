source: min-of-unsigned-max.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u32, count: 1, fill: 0xffffff45}
  - {name: out0, type: u32, count: 1, output: true, expect: 5}
verdict: miscompile
wrong_in: [ptxas@12.0.., nvrtc@12.0.., nvcc@12.0..]
