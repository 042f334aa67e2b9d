source: particle-binning.cu
kernel: by_floor
same_as: by_remainder
grid: 8
block: 128
repeat: 20
args:
  - {name: x, type: f32, count: 4096, fill: random, range: [-0.01, 100]}
  - {name: weights, type: f32, count: 10, fill: iota}
  - {name: out, type: f32, count: 4096, output: true}
  - {name: n, type: i32, value: 4096}
verdict: kernel-bug
