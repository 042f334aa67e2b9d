source: byte-reloaded-after-store.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u32, count: 2, fill: [0, 0x01000000]}
  - {name: out, type: u32, count: 3, fill: 0, output: true, expect: [0x01000000, 0, 0]}
verdict: miscompile
bug:
  stage: nvvm
  versions: 13.1..
  nvcc_from: 12.0
  reduced: A word is joined from four bytes in memory, and its top byte indexes shared memory after a store to them
  effect: The byte is read after the store
