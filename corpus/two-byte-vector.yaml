source: two-byte-vector.cu
kernel: k
grid: 1
block: 32
args:
  - {name: in, type: u64, count: 256, fill: [0x2211]}
  - {name: out, type: u64, count: 256, fill: 0, output: true}
verdict: compiler-crash
wrong_in: [clang@19]
