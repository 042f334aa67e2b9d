source: signed-overflow.cu
kernel: k
grid: 1
block: 32
args:
  - {name: in, type: u64, count: 256, fill: [0xc351]}
  - {name: out, type: u64, count: 256, fill: 0, output: true}
verdict: kernel-bug
