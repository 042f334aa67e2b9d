source: index-arithmetic.cu
kernel: plain
same_as: weighed
grid: [1, 1, 8]
block: [8, 8, 1]
repeat: 3
args:
  - {name: points, type: f32, count: 2048, fill: random, range: [-2, 18]}
  - {name: cells, type: u32, count: 4096, output: true}
  - {name: weights, type: f32, count: 2048, fill: 0}
  - {name: side, type: i32, value: 16}
verdict: agree
