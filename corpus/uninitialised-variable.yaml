source: uninitialised-variable.cu
kernel: k
grid: 1
block: 32
args:
  - {name: in, type: i32, count: 128, fill: [-5, -9, -3, -7]}
  - {name: out, type: i32, count: 32, expect: -3}
  - {name: floor, type: i32, value: 0}
verdict: kernel-bug
