source: shared-race.cu
kernel: k
grid: 1
block: 128
args:
  - {name: in, type: i32, count: 128, fill: iota}
  - {name: out, type: i32, count: 128, output: true}
verdict: kernel-bug
