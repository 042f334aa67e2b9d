source: read-one-past-end.cu
kernel: k
grid: 4
block: 96
args:
  - {name: dst, type: i32, count: 1000, fill: 0, output: true}
  - {name: src, type: i32, count: 1000, fill: iota, offset: 1}
  - {name: count, type: i32, value: 1000}
verdict: kernel-bug
