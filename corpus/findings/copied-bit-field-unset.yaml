source: copied-bit-field-unset.cu
kernel: k
grid: 1
block: 1
args:
  - {name: in, type: u32, count: 7, fill: [1, 2, 3, 4, 5, 0, 0]}
  - {name: n, type: i32, count: 6, fill: [11, 12, 13, 14, 15, 16]}
  - {name: out, type: u32, count: 1, output: true, expect: 3}
verdict: miscompile
bug:
  stage: nvvm
  versions: 12.0..
  reduced: A struct of two bit-fields is copied from an array in one over-aligned struct to another
  effect: Its first word comes from a register that is never set
