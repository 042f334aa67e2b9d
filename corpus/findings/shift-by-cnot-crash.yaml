source: shift-by-cnot-crash.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in0, type: u16, count: 1, fill: 0}
  - {name: in1, type: u32, count: 1, fill: 0}
  - {name: out0, type: u16, count: 1, output: true, expect: 0}
verdict: compiler-crash
wrong_in: [ptxas@13.1.., nvrtc@13.1.., nvcc@13.1..]
