source: buried.cu
kernel: k
grid: 1
block: 32
args:
  - {name: a, type: i32, count: 32, fill: [5, -100, 50, 0]}
  - {name: b, type: i32, count: 32, fill: [9, 9, 60, -40]}
  - {name: out, type: i32, count: 32, fill: 0, output: true}
  - {name: hashes, type: u32, count: 32, fill: 0, output: true}
  - {name: n, type: i32, value: 37}
