source: predicate-unset.cu
kernel: k
grid: 1
block: 32
args:
  - {name: in0, type: i32, count: 32, fill: 0}
  - {name: in1, type: i32, count: 32, fill: 0}
  - {name: in2, type: u32, count: 32, fill: 0}
  - {name: out0, type: u32, count: 32, output: true, expect: 0xfffffffd}
verdict: miscompile
wrong_in: [ptxas@12.0.., nvrtc@12.0.., nvcc@12.0..]
