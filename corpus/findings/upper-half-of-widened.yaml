source: upper-half-of-widened.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: i16, count: 1, fill: 1}
  - {name: out0, type: u16, count: 1, output: true, expect: 0}
verdict: miscompile
wrong_in: [ptxas@12.0.., nvrtc@12.0.., nvcc@12.0..]
