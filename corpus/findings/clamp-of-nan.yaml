source: clamp-of-nan.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: f32, count: 1, fill: inf}
  - {name: out0, type: f32, count: 1, output: true, expect: 1}
verdict: miscompile
wrong_in: [ptxas@12.0.., nvrtc@12.0.., nvcc@12.0..]
