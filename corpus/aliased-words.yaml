source: aliased-words.cu
kernel: k
grid: 1
block: 32
args:
  - {name: in, type: u64, count: 256, fill: [0x1111111122222222]}
  - {name: out, type: u64, count: 256, fill: 0, output: true}
verdict: kernel-bug
